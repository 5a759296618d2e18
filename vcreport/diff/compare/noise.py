"""Test whether Monte Carlo noise explains the difference between two simulated values."""

import math

from vcreport.results.model import Json

# The probability of any false alarm in one diff. It is divided equally among the comparisons
# (Bonferroni correction).
SIGNIFICANCE_LEVEL = 0.01
# The half-width of a 99.9% normal interval, in standard errors.
_WIDE_INTERVAL_Z_SCORE = 3.290526731492


def is_within_noise(old: Json, new: Json, comparison_count: int) -> bool:
    """Return whether two estimates pass a two-sided z-test at the Bonferroni-corrected level.

    Each standard error is derived from the half of the 99.9% interval that faces the other value,
    which allows for skewed and discrete distributions. A value inside the other's interval is
    always within noise.
    """
    lower, upper = sorted((old, new), key=lambda value: float(value["estimate"]))
    lower_estimate, upper_estimate = float(lower["estimate"]), float(upper["estimate"])
    distance = upper_estimate - lower_estimate
    lower_margin = float(lower["wide_high"]) - lower_estimate
    upper_margin = upper_estimate - float(upper["wide_low"])
    if distance <= max(lower_margin, upper_margin, 0):
        return True
    standard_error = math.hypot(lower_margin, upper_margin) / _WIDE_INTERVAL_Z_SCORE
    if standard_error <= 0:
        return False
    p_value = math.erfc(distance / standard_error / math.sqrt(2))
    return p_value >= SIGNIFICANCE_LEVEL / comparison_count

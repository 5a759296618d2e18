"""Generate the numbers of the first exercise of homework-1, from each variant's random stream."""

import math

import vcreport as vc


def run(settings: vc.Settings, context: vc.Context) -> vc.Outcome:
    size_draw, error_draw = context.stream().random(2)
    m = 100 * (5 + int(20 * size_draw))
    error_count = round(m * (0.1 + 0.1 * error_draw))
    delta = 0.05
    tolerance = 0.02
    gamma = math.sqrt(math.log(2 / delta) / (2 * m))
    inputs = {"m": m, "errors": error_count, "delta": delta, "tolerance": tolerance}
    answers = {
        "rate": error_count / m,
        "gamma": gamma,
        "bound": error_count / m + gamma,
        "more": math.ceil(math.log(2 / delta) / (2 * tolerance**2)) - m,
    }
    return vc.Outcome(inputs | answers, [])

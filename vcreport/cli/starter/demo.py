"""Compare the proportion of heads with a coin's bias. Adapt this file to your own experiment."""

from typing import Any

from matplotlib.figure import Figure

import vcreport as vc


class Settings(vc.Settings):
    """Defaults. Override them in the [NAME] table of report.toml or with --set NAME.bias=0.3."""

    bias: float = 0.5
    tosses: tuple[int, ...] = (10, 100, 1000)


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    """Toss the coin m times for each m, and check that every 95% interval contains the bias."""
    shares = {}
    for m in settings.tosses:
        is_heads = context.stream(m).random(m) < settings.bias
        shares[m] = vc.share(is_heads)
    rows = [{"m": m, "heads": share} for m, share in sorted(shares.items())]
    is_covered = all(share.low <= settings.bias <= share.high for share in shares.values())
    claim = vc.observation("NAME.covered", is_covered, simulated=True, bias=settings.bias)
    return vc.Outcome({"bias": settings.bias, "shares": vc.Table(("m",), rows)}, [claim])


def draw(values: dict[str, Any], labels: dict[str, str]) -> Figure:
    """Plot the proportion of heads and its 95% interval against the number of tosses."""
    rows = values["shares"].values()
    m = [row["m"] for row in rows]
    estimate = [row["heads"]["estimate"] for row in rows]
    low = [row["heads"]["low"] for row in rows]
    high = [row["heads"]["high"] for row in rows]
    figure = Figure()
    axes = figure.add_subplot(xscale="log", xlabel=labels["tosses"], ylabel=labels["heads"])
    axes.vlines(m, low, high)
    axes.plot(m, estimate, "o", label=labels["simulated"])
    axes.axhline(values["bias"], color="grey", linestyle="--", label=labels["bias"])
    axes.legend()
    return figure

"""Use what differs between platforms: a process pool, and a formula in a figure's label."""

import multiprocessing

import matplotlib.pyplot as plt

import vcreport as vc


class Settings(vc.Settings):
    sizes: tuple[int, ...] = (1, 2, 3)


def compute_square(number):
    return number**2


def run(settings, context):
    with multiprocessing.Pool(2) as pool:
        squares = pool.map_async(compute_square, settings.sizes).get(timeout=120)
    rows = [
        {"n": n, "square": square, "heads": vc.share(context.stream(n).random(100) < 0.5)}
        for n, square in zip(settings.sizes, squares, strict=True)
    ]
    claim = vc.theorem("pooled.sum", sum(squares) == 14, total=sum(squares))
    return vc.Outcome({"squares": vc.Table(("n",), rows)}, [claim])


def draw(values, labels):
    rows = values["squares"].values()
    figure, axes = plt.subplots()
    axes.plot([row["n"] for row in rows], [row["square"] for row in rows], label=labels["square"])
    axes.set(xlabel="$x_1$", ylabel=r"$\sum_{i \le n} \hat p_i^2 \in \mathbb R$")
    axes.legend()
    return figure

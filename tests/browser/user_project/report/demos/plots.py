"""Typical matplotlib figures, written without regard for narrow screens."""

import matplotlib.pyplot as plt
import numpy as np

import vcreport as vc

X = np.linspace(1, 10, 40)


def run(settings, context):
    return vc.Outcome({"powers": [1, 2, 3]}, [])


def draw(values, labels):
    plt.figure(figsize=(10, 5))
    for power in values["powers"]:
        plt.errorbar(X, X**power, X, marker=".", label=f"a polynomial of degree $d = {power}$")
    plt.title("How quickly polynomials of several degrees grow, for $x$ between one and ten")
    plt.yscale("log")
    plt.xlabel("$x$")
    plt.legend(bbox_to_anchor=(1.02, 1), loc="upper left", title="Degree")
    return plt.gcf()


def draw_row(values, labels):
    figure, row = plt.subplots(1, 3, figsize=(12, 4), sharey=True, layout="constrained")
    for axes, power in zip(row, values["powers"], strict=True):
        axes.plot(X, X**power, label=f"d = {power}")
        axes.legend(fontsize=6)
    row[0].set_ylabel("value")
    row[2].twinx().plot(X, 1 / X, "r")
    figure.suptitle("三个多项式的增长速度比较：次数越高，增长越快，差距也就越来越大")
    figure.supxlabel("argument")
    return figure


def draw_maps(values, labels):
    figure, grid = plt.subplots(2, 2, figsize=(8, 7))
    for power, axes in enumerate(grid.flat):
        figure.colorbar(axes.imshow(np.outer(X, X) ** power), ax=axes, label="height")
    return figure


def draw_shared(values, labels):
    figure, row = plt.subplots(1, 2, figsize=(9, 4))
    meshes = [axes.pcolormesh(np.eye(4)) for axes in row]
    figure.colorbar(meshes[0], ax=row)
    return figure


def draw_bars(values, labels):
    figure, (bars, pie) = plt.subplots(1, 2, width_ratios=(3, 1))
    names = ["thresholds", "intervals", "half-planes", "rectangles", "convex sets", "sines"]
    bars.bar_label(bars.bar(names, range(1, 7)))
    bars.inset_axes((0.1, 0.6, 0.3, 0.3)).plot(X)
    pie.pie(values["powers"], labels=["one", "two", "three"])
    return figure


def draw_digits(values, labels):
    figure, grid = plt.subplots(2, 5, figsize=(10, 4))
    for index, axes in enumerate(grid.flat):
        axes.imshow(np.eye(8, k=index - 5), cmap="gray")
        axes.set_title(str(index))
        axes.axis("off")
    return figure


def draw_surface(values, labels):
    figure = plt.figure()
    axes = figure.add_subplot(projection="3d", xlabel="x", zlabel="z")
    axes.plot_surface(*np.meshgrid(X[::8], X[::8]), np.outer(X[::8], X[::8]))
    return figure


def draw_crowded(values, labels):
    figure, axes = plt.subplots(figsize=(6, 1.5))
    for index in range(10):
        axes.text(index, 0.5, f"{index / 7:.4f}", ha="center")
    axes.set_xlim(-1, 10)
    return figure

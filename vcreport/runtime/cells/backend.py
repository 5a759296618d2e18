"""A matplotlib backend on which `plt.show()` makes each open figure an output of the cell."""

from typing import Any

from IPython.display import display
from matplotlib import pyplot
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg


def display_open_figures() -> None:
    for number in pyplot.get_fignums():
        figure = pyplot.figure(number)
        pyplot.close(figure)
        if figure.axes or len(figure.get_children()) > 1:
            display(figure)


class FigureManager(FigureManagerBase):
    @classmethod
    def pyplot_show(cls, **options: Any) -> None:
        display_open_figures()

    def show(self) -> None:
        """Do nothing, since the figure is shown at the end of the cell."""


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager

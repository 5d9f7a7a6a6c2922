"""A panel for each of the first few things that a model was asked about."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

PAST, ANSWER = "#8a8f98", "#d9480f"


def panels(
    figure: Figure, question: pd.DataFrame, answer: pd.DataFrame, by: str, *, columns: int = 2
) -> Iterator[tuple[Axes, pd.DataFrame, pd.DataFrame]]:
    names = list(question[by].unique())
    shown = names[:4]
    columns = min(columns, len(shown))
    figure.set(size_inches=(11, 7.5), layout_engine="constrained")
    if len(shown) < len(names):
        figure.suptitle(f"The first {len(shown)} of {len(names)}", fontsize=10)
    for number, name in enumerate(shown, 1):
        axes = figure.add_subplot(-(-len(shown) // columns), columns, number)
        axes.set_title(str(name), fontsize=10, parse_math=False)
        yield axes, question[question[by] == name], answer[answer[by] == name]

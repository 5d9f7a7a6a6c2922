"""The picture of `predict --plot`."""

import pandas as pd
from matplotlib.figure import Figure

from footfall.tasks._panels import panels


def draw(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
    figure, labels = Figure(), sorted(set(answer["label"]))
    for axes, asked, spans in panels(figure, question, answer, "recording", columns=1):
        shown = asked.iloc[:: len(asked) // 20_000 + 1]
        axes.plot(_plottable(shown["time"]), shown.drop(columns=["recording", "time"]), linewidth=0.5)
        for label, start, end in zip(
            spans["label"], *map(_plottable, (spans["start"], spans["end"])), strict=True
        ):
            axes.axvspan(start, end, color=f"C{labels.index(label)}", alpha=0.2, linewidth=0)
            axes.text(start, 0.98, label, transform=axes.get_xaxis_transform(), va="top", parse_math=False)
    return figure


def _plottable(times: pd.Series) -> pd.Series:
    return pd.to_datetime(times, format="%H:%M:%S.%f") if times.dtype == "str" else times

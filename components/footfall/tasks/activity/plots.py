"""Where a model looked, and what it confused."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from footfall.tasks._plots import panels
from footfall.tasks.activity.examples import SignalWindows
from footfall.tasks.base import Tensors


def glimpses(examples: SignalWindows, outputs: Tensors, classes: Sequence[str], rate: float) -> Figure:
    """Four examples, evenly spread and so not chosen by how well they went."""
    figure = Figure(figsize=(12, 7), layout="constrained")
    for axes, index in zip(figure.subplots(4), np.linspace(0, len(examples) - 1, 4).astype(int), strict=True):
        signal, row = examples.batch(np.array([index]))[0]["signal"][0].numpy(), examples.table.iloc[index]
        shown = np.arange(0, len(signal), len(signal) // 20_000 + 1)
        axes.plot(shown / rate, signal[shown], linewidth=0.6)
        if examples.truth is not None:
            for _, start, end in examples.truth[examples.truth["example"] == index].to_numpy():
                axes.axvspan(start / rate, end / rate, color="#ffe066", alpha=0.6, linewidth=0)
        for order, (start, end) in enumerate(outputs["places"][index].numpy() / rate):
            colour = "#d9480f" if order == outputs["evidence"][index].argmax() else "#343a40"
            axes.axvspan(start, end, 0.93 - 0.07 * order, 0.98 - 0.07 * order, color=colour, zorder=3)
        said = classes[int(outputs["logits"][index].argmax())]
        axes.set_title(
            f"{row['name']}: {row['label']}, taken for {said}", fontsize=10, loc="left", parse_math=False
        )
        axes.margins(x=0)
    figure.supxlabel(
        "Seconds. Bars are glimpses, the first on top and the reported one orange; yellow is the truth.",
        fontsize=10,
    )
    return figure


def confusion(examples: SignalWindows, outputs: Tensors, classes: Sequence[str]) -> Figure:
    counts, known = np.zeros((len(classes), len(classes)), int), examples.label >= 0
    np.add.at(counts, (examples.label[known].numpy(), outputs["logits"].argmax(1)[known].numpy()), 1)
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    figure = Figure(figsize=(3 + 0.5 * len(classes),) * 2, layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for true, said in zip(*counts.nonzero(), strict=True):
        colour = "white" if shares[true, said] > 0.5 else "black"
        axes.text(said, true, str(counts[true, said]), ha="center", va="center", color=colour, fontsize=9)
    axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(classes)), classes, parse_math=False)
    axes.set(xlabel="predicted", ylabel="true")
    return figure


def answer_plot(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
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

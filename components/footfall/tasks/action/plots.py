"""Pictures of a model on the holdout, and of its answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from footfall.data.pictures import opened
from footfall.tasks._plots import panels
from footfall.tasks.base import Predict


def answer_plot(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
    figure = Figure()
    for axes, asked, said in panels(figure, question, answer, "clip", columns=1):
        pictures = asked["picture"].iloc[np.linspace(0, len(asked) - 1, 6).astype(int)]
        axes.imshow(np.hstack([np.asarray(opened(picture).convert("RGB")) for picture in pictures]))
        axes.set_xlabel(f"{said['label'].iloc[-1]}, {said['probability'].iloc[-1]:.0%}", parse_math=False)
        axes.set(xticks=[], yticks=[])
    return figure


def clips(examples: Any, predict: Predict, classes: Sequence[str]) -> Figure:
    """Six clips, evenly spread and so not chosen by how well they went."""
    figure = Figure(figsize=(12, 9), layout="constrained")
    chosen = np.linspace(0, len(examples) - 1, 6).astype(int)
    inputs = examples.batch(chosen)[0]
    sure, said = predict(inputs)["logits"].softmax(2).max(2)
    for clip, row in enumerate(figure.subplots(6, 6)):
        true = examples.table["label"][chosen[clip]]
        for axes, step in zip(row, np.linspace(0, inputs["frames"].shape[1] - 1, 6).astype(int), strict=True):
            axes.imshow(inputs["frames"][clip, step].squeeze(2).numpy(), cmap="gray", vmin=0, vmax=255)
            name = classes[int(said[clip, step])]
            colour = "#2b8a3e" if name == true else "#c92a2a"
            axes.set_title(f"{name} {sure[clip, step]:.0%}", fontsize=9, color=colour, parse_math=False)
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(true, fontsize=9, parse_math=False)
    return figure

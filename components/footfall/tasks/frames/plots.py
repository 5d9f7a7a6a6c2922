"""Pictures of a model on the holdout, and of its answers."""

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure

from footfall.tasks._plots import panels
from footfall.tasks.base import Examples, Predict


def answer_plot(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
    figure = Figure()
    for axes, _, future in panels(figure, question, answer, "clip", columns=1):
        shown = future.iloc[np.linspace(0, len(future) - 1, 6).astype(int)]
        height, width, channels = shown[["height", "width", "channels"]].iloc[0]
        strip = np.hstack([pixels.reshape(height, width, channels) for pixels in shown["pixels"]])
        axes.imshow(strip, cmap="gray", vmin=0, vmax=1)
        axes.set_xticks((np.arange(6) + 0.5) * width, [f"+{step}" for step in shown["step"]])
        axes.set_yticks([])
    return figure


def frames(examples: Examples, predict: Predict) -> Figure:
    """Two windows, evenly spread and so not chosen by how well they went."""
    figure = Figure(figsize=(12, 7.4), layout="constrained")
    inputs, targets = examples.batch(np.linspace(0, len(examples) - 1, 4).astype(int)[1:-1])
    both = torch.stack([targets["future"], predict(inputs)["future"].clamp(0, 255).byte()], 1).flatten(0, 1)
    for number, (row, future) in enumerate(zip(figure.subplots(4, 7), both, strict=True)):
        frames = torch.cat([inputs["past"][number // 2, -1:], future])
        for axes, step in zip(row, np.linspace(0, len(future), 7).round().astype(int), strict=True):
            axes.imshow(frames[step].squeeze(2).numpy(), cmap="gray", vmin=0, vmax=255)
            axes.set(xticks=[], yticks=[], title="" if number else f"+{step}" if step else "last seen")
        row[0].set_ylabel("predicted" if number % 2 else "true")
    return figure

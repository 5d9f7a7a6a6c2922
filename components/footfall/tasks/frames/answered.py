"""The picture of `predict --plot`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from footfall.tasks._panels import panels


def draw(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
    figure = Figure()
    for axes, _, future in panels(figure, question, answer, "clip", columns=1):
        shown = future.iloc[np.linspace(0, len(future) - 1, 6).astype(int)]
        height, width, channels = shown[["height", "width", "channels"]].iloc[0]
        strip = np.hstack([pixels.reshape(height, width, channels) for pixels in shown["pixels"]])
        axes.imshow(strip, cmap="gray", vmin=0, vmax=1)
        axes.set_xticks((np.arange(6) + 0.5) * width, [f"+{step}" for step in shown["step"]])
        axes.set_yticks([])
    return figure

"""The picture of `predict --plot`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from footfall.data.pictures import opened
from footfall.tasks._panels import panels


def draw(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
    figure = Figure()
    for axes, asked, said in panels(figure, question, answer, "clip", columns=1):
        pictures = asked["picture"].iloc[np.linspace(0, len(asked) - 1, 6).astype(int)]
        axes.imshow(np.hstack([np.asarray(opened(picture).convert("RGB")) for picture in pictures]))
        axes.set_xlabel(f"{said['label'].iloc[-1]}, {said['probability'].iloc[-1]:.0%}", parse_math=False)
        axes.set(xticks=[], yticks=[])
    return figure

"""Prediction against DeepConvLSTM on 2,048-sample sequences, and its growth from one hour of signal to ten."""

from functools import partial

import numpy as np
import pandas as pd
import torch

from _timing import race, report
from footfall.models.base import find_model
from footfall.models.network import build
from footfall.tasks.activity.task import Activity

torch.set_num_threads(1)
task = Activity(rate=50, channels=["acc_x", "acc_y", "acc_z"], classes=list("abc"), dense=False, length=2048)
attention, rival = (build(find_model(name)(), task) for name in ("attention-har", "deep-conv-lstm"))
inputs = {"signal": torch.randn(128, 2048, 3), "length": torch.full((128,), 2048)}
ours, theirs = race(partial(attention.infer, inputs), partial(rival.infer, inputs))
report(
    "attention-har: prediction against deep-conv-lstm",
    f"{theirs / ours:.1f}x",
    f"{128 / ours:.0f} sequences a second",
)


def recording(hours):
    samples = np.random.default_rng(0).normal(0, 0.5, (hours * 180_000, 3))
    return pd.DataFrame(samples, columns=task.channels).assign(time=np.arange(len(samples)) / 50)


one, ten = race(*(partial(task.answer, recording(hours), attention.infer) for hours in (1, 10)), rounds=3)
report("attention-har: ten hours of signal against one", f"{ten / one:.1f}x", f"{ten:.2f} s")

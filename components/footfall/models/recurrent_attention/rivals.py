"""The two models that the paper compares with, kept small. Both read every sample, and neither says where."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from footfall.models.network import Share
from footfall.models.recurrent_attention.config import SignalConfig
from footfall.models.recurrent_attention.signal_network import SMOOTHING, SignalNetwork, within
from footfall.tasks.activity.examples import whole_window_outputs
from footfall.tasks.activity.task import Activity
from footfall.tasks.base import Tensors


class CNN(SignalNetwork[SignalConfig]):
    strides = (2, 2, 2, 2)

    def __init__(self, config: SignalConfig, task: Activity) -> None:
        super().__init__(config, task)
        widths = [len(task.channels), config.width, config.width, config.width, 2 * config.width]
        layers = zip(widths, widths[1:], self.strides, strict=False)
        self.convolutions = nn.ModuleList(nn.Conv1d(a, b, 5, stride, padding=2) for a, b, stride in layers)
        self.classifier = nn.Linear(2 * widths[-1], len(task.classes))

    def over_time(self, features: Tensor) -> Tensor:
        return features

    def logits(self, inputs: Tensors) -> Tensor:
        features, length = self.prepared(inputs)
        for convolution, stride in zip(self.convolutions, self.strides, strict=True):
            features = convolution(features * within(length, features.shape[2])[:, None]).relu()
            length = (length + stride - 1) // stride
        features, real = self.over_time(features), within(length, features.shape[2])[:, None]
        pooled = [(features * real).sum(2) / length[:, None], features.masked_fill(~real, -torch.inf).amax(2)]
        logits: Tensor = self.classifier(torch.cat(pooled, 1))
        return logits

    def loss(self, inputs: Tensors, targets: Tensors, progress: Share) -> Tensor:
        return cross_entropy(
            self.logits(inputs), targets["label"], label_smoothing=SMOOTHING, ignore_index=-1
        )

    def predict(self, inputs: Tensors) -> Tensors:
        return whole_window_outputs(self.logits(inputs), inputs["length"])


class DeepConvLSTM(CNN):
    """Ordonez and Roggen's four convolutions and two LSTMs, at a quarter of the signal's rate."""

    strides = (2, 2, 1, 1)

    def __init__(self, config: SignalConfig, task: Activity) -> None:
        super().__init__(config, task)
        self.lstm = nn.LSTM(2 * config.width, 2 * config.width, num_layers=2, batch_first=True)

    def over_time(self, features: Tensor) -> Tensor:
        states: Tensor = self.lstm(features.mT)[0]
        return states.mT

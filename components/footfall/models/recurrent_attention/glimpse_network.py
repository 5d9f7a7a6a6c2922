"""f_g: the features of one short window at the full rate."""

from functools import cache

import torch
from torch import Tensor, nn

BANDS = (1, 3, 5, 7, 10, 15, 23, 36, 65)  # edges, in cycles a window of 128 samples


@cache
def _bands(frequencies: int, device: torch.device) -> Tensor:
    """[frequencies, bands]: 1 where one lies in the other."""
    band = (
        torch.bucketize(torch.linspace(0, 64, frequencies), torch.tensor(BANDS), right=True).clamp(min=1) - 1
    )
    return nn.functional.one_hot(band, len(BANDS) - 1).to(device, torch.float32)


def statistics(window: Tensor) -> Tensor:
    """Means, log spreads, correlations and log band powers of [windows, channels, time].

    Sitting and standing differ in movements too small for a convolution to notice beside walking.
    """
    spread, mean = torch.std_mean(window, 2, keepdim=True)
    unit = (window - mean) / (spread + 1e-3)
    pairs = torch.triu_indices(window.shape[1], window.shape[1], 1, device=window.device)
    correlations = (unit @ unit.mT / window.shape[2])[:, pairs[0], pairs[1]]
    taper = torch.hann_window(window.shape[2], device=window.device)
    power = torch.view_as_real(torch.fft.rfft(unit * taper, max(128, window.shape[2]))).square().sum(-1)
    bands = power @ _bands(power.shape[2], power.device)
    jerk = window.diff(dim=2).std(2, keepdim=True)
    each = torch.cat(
        [
            mean,
            (spread + 1e-3).log(),
            (jerk + 1e-3).log(),
            unit.pow(3).mean(2, True).asinh(),
            (bands + 1).log(),
        ],
        2,
    )
    return torch.cat([each.flatten(1), correlations], 1)


class GlimpseNetwork(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            nn.Conv1d(2 * channels, width, 7, 2, 3),
            nn.ReLU(inplace=True),
            nn.Conv1d(width, width, 5, 2, 2),
            nn.ReLU(inplace=True),
            nn.Conv1d(width, 2 * width, 7, 2, 3),
            nn.ReLU(inplace=True),
        )
        count = statistics(torch.zeros(1, channels, 16)).shape[1]
        self.register_buffer("centre", torch.zeros(count))
        self.register_buffer("spread", torch.ones(count))
        self.summary = nn.Sequential(nn.Dropout(0.1), nn.Linear(count, 2 * width), nn.ReLU())
        self.combine = nn.Sequential(nn.Dropout(0.2), nn.Linear(6 * width, 2 * width), nn.ReLU())

    def fit_normalization(self, windows: Tensor) -> None:
        spread, self.centre[:] = torch.std_mean(statistics(windows), 0, correction=0)
        self.spread[:] = spread + 1e-2

    def forward(self, window: Tensor) -> Tensor:
        """[windows, channels, time] to [windows, 2 width]."""
        spread, mean = torch.std_mean(window, 2, keepdim=True)
        shapes = self.convolutions(torch.cat([window, (window - mean) / (spread + 1e-2)], 1))
        summary = self.summary((statistics(window) - self.centre) / self.spread)
        features: Tensor = self.combine(torch.cat([shapes.mean(2), shapes.amax(2), summary], 1))
        return features

"""A training step against the literal dense grid, and how its time grows with the crowd."""

import torch

from _timing import race, report, training_step
from footfall.models.network import build
from footfall.models.social_lstm.config import SocialLSTMConfig
from footfall.tasks.forecast.task import Forecast
from oracles.social_lstm import literal

DENSITY = 0.15  # people a square metre


def crowd(scenes, people):
    torch.manual_seed(0)
    agents = scenes * people
    start = torch.rand(agents, 1, 2) * (people / DENSITY) ** 0.5
    path = start + (torch.arange(20)[:, None] - 10) * (
        0.1 * torch.randn(agents, 1, 2) + torch.tensor([0.4, 0])
    )
    known = torch.ones(agents, 20, dtype=torch.bool)
    inputs = {"past": path[:, :8], "seen": known[:, :8], "scene": torch.arange(agents) // people}
    return inputs, {"future": path[:, 8:], "present": known[:, 8:]}


torch.set_num_threads(1)
for preset in ("paper", "default"):
    network = build(SocialLSTMConfig.resolve({"preset": preset}), Forecast(step=0.4))
    batch = crowd(16, 20)
    ours, dense = race(training_step(network, *batch), training_step(literal(network), *batch), rounds=5)
    report(
        f"Social LSTM, {preset} preset: a step against the dense grid",
        f"{dense / ours:.1f}x",
        f"{ours * 1e3:.0f} ms",
    )

small, large = race(training_step(network, *crowd(10, 50)), training_step(network, *crowd(1, 500)))
report(
    "Social LSTM: time a person in a crowd of 500, against crowds of 50",
    f"{large / small:.2f}x",
    "the square gives 10x",
)

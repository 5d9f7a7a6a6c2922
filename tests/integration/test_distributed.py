"""Sharing a batch among processes."""

import psutil
import pytest
import torch

from support.trainers import fresh

SHORT = {"epochs": 2, "epoch_size": 33, "batch_size": 16}  # Each epoch ends with a batch of one.
NO_CHANCE = {"rotation": 0, "heading": 0, "mirror": 0, "scale": 1, "tempo": 1}


@pytest.mark.parametrize(
    ("name", "both", "alone"),
    [("cnn-har", NO_CHANCE, {}), ("social-lstm", {"hidden": 16, "hypotheses": 16}, {"accumulate": 2})],
)
def test_two_processes_match_one_on_the_same_batch(name, both, alone):
    one = fresh(name, **SHORT, **both, **alone)
    two = fresh(name, **SHORT, **both, processes=2)
    listening = set()

    def on_step(progress, total):
        for child in psutil.Process().children(recursive=True):
            if "footfall.system.calls" in " ".join(child.cmdline()):
                listening.update(c.laddr.ip for c in child.net_connections() if c.status == "LISTEN")

    fits = one.fit(), two.fit(on_step=on_step)
    torch.testing.assert_close(two.network.state_dict(), one.network.state_dict(), rtol=1e-3, atol=2e-4)
    assert fits[1].curves == [pytest.approx(point, rel=1e-3) for point in fits[0].curves]
    assert listening == {"127.0.0.1"}

"""Sharing devices, and sharing a batch among them."""

import threading

import psutil
import pytest
import torch

from footfall.errors import FootfallError, UsageError
from footfall.training import devices
from footfall.training.gradients import Gradients
from support.trials import fresh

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

    def watch(progress, total):
        for child in psutil.Process().children(recursive=True):
            if "replicas" in " ".join(child.cmdline()):
                listening.update(c.laddr.ip for c in child.net_connections() if c.status == "LISTEN")

    fits = one.fit(), two.fit(watch=watch)
    torch.testing.assert_close(two.network.state_dict(), one.network.state_dict(), rtol=1e-3, atol=2e-4)
    assert fits[1].curves == [pytest.approx(point, rel=1e-3) for point in fits[0].curves]
    assert listening == {"127.0.0.1"}


def test_out_of_memory_is_retried_in_smaller_pieces(monkeypatch):
    expected = fresh("cnn-har", **SHORT, accumulate=4)
    squeezed = fresh("cnn-har", **SHORT)
    staged = Gradients.staged
    expected.fit()
    room = 4

    def cramped(self, examples, indices):
        if len(indices) > room:
            raise torch.OutOfMemoryError
        return staged(self, examples, indices)

    monkeypatch.setattr(Gradients, "staged", cramped)
    squeezed.fit()
    torch.testing.assert_close(squeezed.network.state_dict(), expected.network.state_dict(), rtol=0, atol=0)
    room = 0
    with pytest.raises(FootfallError, match="single example does not fit"):
        squeezed.fit()


def test_a_job_waits_for_a_slot_of_its_own(tmp_path):
    cards, taken = ["a", "b"], []

    def third():
        with devices.slots(tmp_path, cards, 1) as own:
            taken.append(own)

    with devices.slots(tmp_path, cards, 1) as first:
        with devices.slots(tmp_path, cards, 1) as second:
            (waiting := threading.Thread(target=third)).start()
            waiting.join(0.3)
            assert (first, second, taken) == ([0], [1], [])
        waiting.join()
    assert taken == [[1]]


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [("cnn-har", {"device": "cpu"}, "needs a GPU"), ("cnn-har", {"processes": 2}, "needs processes=1")],
)
def test_capture_says_what_it_needs(name, settings, message):
    with pytest.raises(UsageError, match=message):
        fresh(name, capture=True, **settings).fit()

"""Sharing devices, and sharing a batch among them."""

import threading

import pytest
import torch

from footfall.system.errors import FootfallError, UsageError
from footfall.training import devices
from footfall.training.gradients import Gradients
from support.trainers import fresh

SHORT = {"epochs": 2, "epoch_size": 33, "batch_size": 16}  # Each epoch ends with a batch of one.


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

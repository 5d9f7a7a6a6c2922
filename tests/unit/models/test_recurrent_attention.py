import pytest
import torch

from footfall.models.base import find_model
from footfall.models.network import build
from footfall.models.recurrent_attention.attention import rewards
from footfall.tasks.activity.task import Activity

TASK = Activity(rate=50, channels=["acc_x", "acc_y", "acc_z"], classes=["a", "b"], dense=False, length=512)


def test_the_rewards_compare_each_step_with_the_context():
    context = torch.tensor([[0.3, 0.7]]).log()
    # Surer than p_0; less sure than the last step but still above p_0; right but below p_0; wrong; a revisit.
    steps = torch.tensor([[[0.1, 0.9], [0.2, 0.8], [0.4, 0.6], [0.6, 0.4], [0.1, 0.9]]]).log()
    label, revisit = torch.tensor([1]), torch.tensor([[0.0, 0, 1, 0, 1]])
    assert rewards(context, steps, label, revisit, "single").tolist() == [[1, 1, 0, 0, 1]]
    assert rewards(context, steps, label, revisit, "multi").tolist() == [[1, 1, 0, 0, 0.5]]


@pytest.mark.parametrize(
    ("name", "settings"),
    [("attention-har", {}), ("attention-har", {"policy": "random"}), ("cnn-har", {}), ("deep-conv-lstm", {})],
    ids=str,
)
def test_recordings_of_any_length_share_a_batch_and_always_get_the_same_answer(name, settings):
    network, length = build(find_model(name).resolve(settings), TASK), torch.tensor([1001, 37, 512, 1])
    signal = torch.randn(4, 1001, 3, generator=torch.Generator().manual_seed(0))
    padded = torch.stack(
        [row[torch.arange(1001).clamp(max=n - 1)] for row, n in zip(signal, length, strict=True)]
    )
    together = network.infer({"signal": padded, "length": length})
    assert (together["places"] <= length[:, None, None]).all()
    for row, n in enumerate(length):
        alone = network.infer({"signal": signal[row, None, :n], "length": n[None]})
        torch.testing.assert_close(
            alone, {key: value[row, None] for key, value in together.items()}, atol=1e-4, rtol=1e-4
        )


def test_only_reinforce_trains_the_location_network():
    def gradient(policy):
        network = build(find_model("attention-har").resolve({"policy": policy}), TASK)
        torch.manual_seed(0)
        network.loss(
            {"signal": torch.randn(8, 512, 3), "length": torch.full((8,), 512)},
            {"label": torch.arange(8) % 2},
            0,
        ).backward()
        return network.query.weight.grad

    assert gradient("learned").abs().sum() > 0
    assert gradient("random") is None

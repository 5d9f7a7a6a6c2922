import pandas as pd
import pytest
import torch

from footfall.models.base import find_model
from footfall.system.errors import DataError, FootfallError, UsageError
from footfall.tasks.base import Scores
from footfall.training import loop
from footfall.training.evaluation import evaluate
from footfall.training.trainer import Trainer
from support.inputs import simulated, tracks, walk
from support.trainers import all_models


def trial(data=None, **settings):
    small = {"hidden": 8, "pooling": "none", "hypotheses": 8, "batch_size": 256}
    return Trainer.prepare(
        find_model("social-lstm").resolve(small | settings), {}, data or simulated("crowd")
    )


def test_a_nan_loss_fails_with_the_step_and_a_remedy():
    with pytest.raises(FootfallError, match=r"became (nan|inf) by step \d+.*learning_rate"):
        trial(learning_rate=1e9, optimizer="rmsprop", weight_decay=1e9, schedule="constant").fit()


def test_early_stopping_keeps_the_weights_that_validated_best():
    unruly = trial(learning_rate=0.3, schedule="constant", average=0, tolerance=0, patience=1, epochs=50)
    fit = unruly.fit()
    assert (fit.stopped_by, fit.best_epoch) == ("patience", len(fit.curves) - 1)
    kept = evaluate(unruly.network.task, unruly.validation, unruly.network.infer).means()["ade"]
    assert kept == min(point["val_ade"] for point in fit.curves)


@pytest.mark.parametrize(("settings", "options"), [({"budget": "0.000001s"}, {}), ({}, {"time_left": 0})])
def test_a_spent_budget_stops_training_with_a_validated_model(settings, options):
    fit = trial(**settings).fit(**options)
    assert (fit.stopped_by, fit.steps, len(fit.curves)) == ("budget", 1, 1)


def test_the_seed_alone_decides_the_weights():
    def weights(seed):
        (one := trial(seed=seed, epochs=1)).fit()
        return one.network.gaussian.weight

    assert torch.equal(weights(1), weights(1))
    assert not torch.equal(weights(1), weights(2))


def test_a_gpu_that_is_not_there_is_a_clear_error():
    with pytest.raises(UsageError, match="device=cuda:99 was asked for"):
        trial(device="cuda:99")


def test_too_little_data_says_how_much_more_is_needed():
    with pytest.raises(DataError, match=r"no validation or test examples.*lasts 50 s.*70 s more"):
        trial(tracks(hall=walk("a", 126)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seed": 99999999999999999999}, "seed: Input should be less than"),
        ({"hidden": 1_000_000}, "too large for"),
        ({"hidden": 10**20}, "hidden may be at most"),
        ({"learning_rate": 1e300}, "learning_rate may be at most"),
    ],
)
def test_a_setting_beyond_reason_gets_a_sentence(settings, message):
    with pytest.raises(UsageError, match=message):
        trial(**settings)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-9000] + bytes(3000) + b[-6000:]]
)
def test_training_starts_afresh_from_a_damaged_checkpoint(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    (first := trial(epochs=1)).fit(checkpoint=(file := tmp_path / "checkpoint.pt"))
    file.write_bytes(damage(file.read_bytes()))
    assert (second := trial(epochs=1)).fit(checkpoint=file).resumed_at == 0
    assert torch.equal(first.network.gaussian.weight, second.network.gaussian.weight)


@pytest.mark.parametrize(
    ("noise", "kept", "sentence"),
    [
        (0.0, 1, "Epoch 1 of 2 validated best."),
        (
            0.5,
            2,
            "Epoch 2 of 2 was kept. Its val_ade of 1.1 is within the tolerance of the best, which was 1 in epoch 1.",
        ),
    ],
)
def test_a_worse_epoch_is_kept_only_within_the_noise_and_never_called_best(
    monkeypatch, noise, kept, sentence
):
    tables = (pd.DataFrame({"ade": [mean - noise, mean + noise], "group": ["a", "b"]}) for mean in (1.0, 1.1))
    monkeypatch.setattr(loop, "evaluate", lambda *_, **__: Scores(next(tables)))
    fit = trial(epochs=2, tolerance=0.15).fit()
    assert (fit.best_epoch, fit.kept_epoch, fit.describe_choice("val_ade")) == (1, kept, sentence)


def test_no_default_keeps_weights_that_are_far_worse():
    assert max(config().tolerance for config in all_models().values()) <= 0.05

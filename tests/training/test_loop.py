import pytest
import torch

from footfall import models
from footfall.errors import DataError, FootfallError, UsageError
from footfall.training.evaluation import evaluate
from footfall.training.trial import Trial
from support.inputs import simulated, tracks, walk


def trial(data=None, **settings):
    small = {"hidden": 8, "pooling": "none", "hypotheses": 8, "batch_size": 256}
    return Trial.prepare(models.find("social-lstm").resolve(small | settings), {}, data or simulated("crowd"))


def test_a_nan_loss_fails_with_the_step_and_a_remedy():
    with pytest.raises(FootfallError, match=r"became (nan|inf) by step \d+.*learning_rate"):
        trial(learning_rate=1e38, schedule="constant").fit()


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

"""`pytest -m gpu`. It needs no Prefect, MLflow or DVC, and no installed Footfall."""

import copy

import numpy as np
import pytest
import torch

from footfall.models.base import find_model
from footfall.registry.stored import StoredModel
from footfall.training import devices
from footfall.training.evaluation import evaluate
from footfall.training.gradients import Gradients
from support.trainers import all_models, fresh

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]
DEVICE = "cuda"
EVERY = list(all_models())
CAPTURABLE = [name for name in EVERY if find_model(name).capturable]


def trial(name, **settings):
    try:
        return fresh(name, device=DEVICE, **settings)
    except ModuleNotFoundError as error:
        pytest.skip(f"{name} or its simulation needs {error.name}")


def score(network, examples):
    return evaluate(network.task, examples, network.infer, brief=True).means()[network.task.metric]


@pytest.mark.parametrize("name", EVERY)
def test_it_trains_on_the_gpu_and_answers_alike_on_the_cpu(name, tmp_path):
    fit = (one := trial(name)).fit()
    assert fit.curves[-1]["train_loss"] < fit.curves[0]["train_loss"]
    assert fit.usage["peak_memory_mb"] > 0
    on_gpu, task = score(one.network, one.test), one.network.task
    StoredModel(one.network, task, {"groups": [], "digests": []}).save(tmp_path, one.validation)
    loaded = StoredModel.load(tmp_path)
    assert next(loaded.network.parameters()).is_cpu
    assert score(loaded.network, one.test) == pytest.approx(on_gpu, rel=0.02)
    assert len(loaded.to(torch.device(DEVICE)).predict(task.input_example(one.test, 0)))


@pytest.mark.parametrize("name", CAPTURABLE)
def test_a_step_never_waits_for_the_gpu(name):
    one = trial(name)
    gradients = Gradients(one.network.to(DEVICE), torch.device(DEVICE))
    gradients.of(one.train, np.arange(2), 0, 0.5)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = gradients.of(one.train, np.arange(2), 0, 0.5)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


@pytest.mark.parametrize("name", CAPTURABLE)
def test_a_captured_step_is_the_eager_one_and_its_chance_varies(name):
    one, device = trial(name, capture=True), torch.device(DEVICE)
    captured, eager = (Gradients(copy.deepcopy(one.network).to(device), device) for _ in range(2))
    eager.captured, eager.staged, losses = None, captured.staged, []
    for step in range(4):
        own, replayed = (float(each.of(one.train, np.arange(2), step, 0.1)) for each in (eager, captured))
        assert replayed == pytest.approx(own, rel=0.02, abs=1e-3)
        losses.append(replayed)
    assert len(set(losses)) > 1


@pytest.mark.parametrize("name", ["social-lstm", "graph-vrnn", "attention-har", "cbm-frames"])
def test_captured_training_validates_as_eager_does(name):
    eager, captured = trial(name), trial(name, capture=True)
    eager.fit(), captured.fit()
    assert score(captured.network, eager.validation) == pytest.approx(
        score(eager.network, eager.validation), rel=0.1
    )


def test_a_claim_makes_its_card_current():
    with devices.claim_gpus("cuda") as cards:
        assert cards == [torch.cuda.current_device()]

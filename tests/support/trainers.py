"""Each model with its demo's settings, on its simulation. Nothing here needs Prefect, MLflow or DVC."""

from functools import cache

from footfall.models.base import find_model, simulation_of
from footfall.plugins import discovery
from footfall.tasks.base import find_task
from footfall.training.trainer import Trainer
from support.inputs import simulated


def all_models():
    return {name: find_model(name) for name in discovery.builtin_names("model")}


def fresh(name, task=None, **settings):
    kind = find_model(name)
    return Trainer.prepare(
        kind.resolve({**kind.demo, **settings}), task or {}, simulated(simulation_of(name))
    )


@cache
def prepared(name):
    """Shared, so not to be trained. Its windows are short, since a trace grows with them."""
    windowed = "horizon" in find_task(find_model(name).task).model_fields
    return fresh(name, {"observed": 3, "horizon": 3} if windowed else {})

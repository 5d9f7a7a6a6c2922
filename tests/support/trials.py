"""Each model with its demo's settings, on its simulation. Nothing here needs Prefect, MLflow or DVC."""

from functools import cache

from footfall import models, tasks
from footfall.training.trial import Trial
from support.inputs import simulated


def fresh(name, task=None, **settings):
    kind = models.find(name)
    return Trial.prepare(kind.resolve({**kind.demo, **settings}), task or {}, simulated(kind.simulation))


@cache
def prepared(name):
    """Shared, so not to be trained. Its windows are short, since a trace grows with them."""
    windowed = "horizon" in tasks.find(models.find(name).task).model_fields
    return fresh(name, {"observed": 3, "horizon": 3} if windowed else {})

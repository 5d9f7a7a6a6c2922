"""Training a model briefly, and checking every property."""

import logging
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from footfall.config.workspace import Workspace
from footfall.data import reading, simulations
from footfall.data.kinds import Data
from footfall.data.store import ingestion, selection
from footfall.data.window import Window
from footfall.models.base import find_model, simulation_of
from footfall.pipeline.conformance.properties import PROPERTIES, NotApplicable, Trained
from footfall.pipeline.jobs import Job
from footfall.pipeline.results import Conformance
from footfall.system.errors import describe
from footfall.training.trainer import Trainer

log = logging.getLogger(__name__)


def check(workspace: Workspace, model: str, dataset: str | None, settings: Mapping[str, Any]) -> Conformance:
    """Without a dataset, it is trained on its task's simulation, with the settings of its `demo`."""
    job = Job(
        model=model,
        dataset=dataset or "",
        settings={**({} if dataset else find_model(model).demo), **settings},
    )
    trainer = Trainer.prepare(job.config(), job.task_settings(), _data(workspace, model, dataset))
    log.info("Training %s on %s.", model, dataset or "simulated data")
    trained, checks, skipped = Trained(trainer, trainer.fit()), dict[str, str | None](), {}
    for require in PROPERTIES:
        name = require.__name__.replace("_", " ")
        try:
            require(trained)
            checks[name] = None
        except NotApplicable as reason:
            skipped[name] = str(reason)
        except Exception as error:
            fault = str(error) if isinstance(error, AssertionError) else describe(error)
            checks[name] = " ".join(fault.split())[:400] or "It does not hold."
    return Conformance(model=model, checks=checks, skipped=skipped)


def _data(workspace: Workspace, model: str, dataset: str | None) -> Data:
    if dataset:
        version = ingestion.update(workspace, dataset)
        return selection.select(workspace, dataset, version.address, version.arrivals, Window()).sample
    with TemporaryDirectory() as folder:
        return reading.read(
            workspace, simulations.write(simulation_of(model), Path(folder, "sources")), Path(folder)
        )[0]

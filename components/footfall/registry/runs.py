"""An MLflow run: its settings, curves, scores and pictures."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import mlflow
from matplotlib.animation import PillowWriter
from matplotlib.figure import Figure
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag

from footfall.data.versions import Version
from footfall.tasks import Film


@dataclass(frozen=True)
class Run:
    id: str
    experiment: str

    @classmethod
    @contextmanager
    def started(cls, experiment: str, name: str, tags: Mapping[str, str]) -> Iterator[Self]:
        """The run ends with the block: finished, failed, or killed if it was interrupted."""
        client = mlflow.MlflowClient()
        with suppress(mlflow.MlflowException):  # It exists already.
            client.create_experiment(experiment, tags={"mlflow.experimentKind": "custom_model_development"})
        found = client.get_experiment_by_name(experiment)
        if found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        run = cls(
            client.create_run(found.experiment_id, tags=dict(tags), run_name=name).info.run_id,
            found.experiment_id,
        )
        try:
            yield run
        except BaseException as error:
            with suppress(mlflow.MlflowException):
                client.set_terminated(run.id, "FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        client.set_terminated(run.id)

    def log(
        self,
        *,
        settings: Mapping[str, Any] = {},
        metrics: Mapping[str, float] = {},
        curves: list[dict[str, float]] | None = None,
        tags: Mapping[str, str] = {},
    ) -> None:
        """One request for all of it. Each point of `curves` has its `step`."""
        now = int(time.time() * 1000)
        points = [
            Metric(re.sub(r"[^\w./-]", "_", name), value, now, int(point["step"]))
            for point in [{"step": 0, **metrics}, *(curves or [])]
            for name, value in point.items()
            if name != "step"
        ]
        params = [Param(name, str(value)) for name, value in settings.items()]
        mlflow.MlflowClient().log_batch(self.id, points, params, [RunTag(*tag) for tag in tags.items()])

    def use(self, data: Version) -> None:
        """Fill MLflow's dataset column."""
        dataset = Dataset(data.dataset, data.hash, "dvc", json.dumps({"address": data.address}))
        mlflow.MlflowClient().log_inputs(self.id, [DatasetInput(dataset)])

    def attach(self, name: str, text: str) -> None:
        mlflow.MlflowClient().log_text(self.id, text, name)

    def show(self, name: str, picture: Figure | Film) -> bytes:
        """Attach a picture, and return it as a PNG or, if it moves, a GIF."""
        with TemporaryDirectory() as folder:
            if isinstance(picture, Figure):
                picture.savefig(file := Path(folder, f"{name}.png"), dpi=100)
            else:
                writer = PillowWriter(1 / picture.seconds_a_frame)  # type: ignore[arg-type]
                with writer.saving(picture.figure, file := Path(folder, f"{name}.gif"), dpi=80):
                    for frame in range(picture.frames):
                        picture.draw(frame)
                        writer.grab_frame()
            mlflow.MlflowClient().log_artifact(self.id, file)
            return file.read_bytes()

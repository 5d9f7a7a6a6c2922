"""An MLflow run: its settings, curves, scores and pictures."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

from footfall.data.store.versions import Version
from footfall.registry.client import Registry
from footfall.system.errors import FootfallError, Unavailable
from footfall.tasks.base import Animation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OWNER = "footfall.owner"  # the tag that names the lock which a run's process holds while it lives


@contextmanager
def _client() -> Iterator[Any]:
    """MLflow's own, which only a job's process imports."""
    import mlflow

    try:
        yield mlflow.MlflowClient()
    except mlflow.MlflowException as error:
        if error.get_http_status_code() < 500:
            raise
        raise Unavailable(f"MLflow did not answer ({error.message[:200]}).") from error


def _now() -> int:
    return int(time.time() * 1000)


@dataclass(frozen=True)
class Run:
    id: str
    experiment: str
    artifact_uri: str

    @classmethod
    @contextmanager
    def started(
        cls, registry: Registry, experiment: str, name: str, tags: Mapping[str, str]
    ) -> Iterator[Self]:
        """The run ends with the block: finished, failed, or killed if it was interrupted."""
        kind = {"key": "mlflow.experimentKind", "value": "custom_model_development"}
        registry.call("POST", "experiments/create", name=experiment, tags=[kind])
        home = registry.call("GET", "experiments/get-by-name", experiment_name=experiment)["experiment"]
        if home["lifecycle_stage"] == "deleted":
            registry.call("POST", "experiments/restore", experiment_id=home["experiment_id"])
        fields = {
            "run_name": name,
            "start_time": _now(),
            "tags": [{"key": k, "value": v} for k, v in tags.items()],
        }
        info = registry.call("POST", "runs/create", experiment_id=home["experiment_id"], **fields)["run"][
            "info"
        ]
        run = cls(info["run_id"], info["experiment_id"], info["artifact_uri"])
        try:
            yield run
        except BaseException as error:
            with suppress(FootfallError):
                end(registry, run.id, "FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        end(registry, run.id, "FINISHED")

    def log(
        self,
        *,
        settings: Mapping[str, Any] = {},
        metrics: Mapping[str, float] = {},
        curves: list[dict[str, float]] | None = None,
        tags: Mapping[str, str] = {},
    ) -> None:
        """One request for all of it. Each point of `curves` has its `step`."""
        from mlflow.entities import Metric, Param, RunTag

        points = [
            Metric(re.sub(r"[^\w./-]", "_", name), value, _now(), int(point["step"]))
            for point in [{"step": 0, **metrics}, *(curves or [])]
            for name, value in point.items()
            if name != "step"
        ]
        params = [Param(name, str(value)) for name, value in settings.items()]
        with _client() as client:
            client.log_batch(self.id, points, params, [RunTag(*tag) for tag in tags.items()])

    def log_dataset(self, data: Version) -> None:
        """Fill MLflow's dataset column."""
        from mlflow.entities import Dataset, DatasetInput

        dataset = Dataset(data.dataset, data.hash, "dvc", json.dumps({"address": data.address}))
        with _client() as client:
            client.log_inputs(self.id, [DatasetInput(dataset)])

    def log_text(self, name: str, text: str) -> None:
        with _client() as client:
            client.log_text(self.id, text, name)

    def log_folder(self, name: str, folder: Path) -> str:
        """Returns its address."""
        with _client() as client:
            client.log_artifacts(self.id, str(folder), name)
        return f"{self.artifact_uri}/{name}"

    def log_figure(self, name: str, picture: "Figure | Animation") -> bytes:
        """Returns it as a PNG or, if it moves, a GIF."""
        from matplotlib.animation import PillowWriter

        with TemporaryDirectory() as folder, _client() as client:
            if isinstance(picture, Animation):
                writer = PillowWriter(1 / picture.frame_seconds)  # type: ignore[arg-type]
                with writer.saving(picture.figure, file := Path(folder, f"{name}.gif"), dpi=80):
                    for frame in range(picture.frames):
                        picture.draw(frame)
                        writer.grab_frame()
            else:
                picture.savefig(file := Path(folder, f"{name}.png"), dpi=100)
            client.log_artifact(self.id, file)
            return file.read_bytes()


def end(registry: Registry, run: str, status: str) -> None:
    registry.call("POST", "runs/update", run_id=run, status=status, end_time=_now())

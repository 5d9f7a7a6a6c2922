"""Footfall from Python: one method a command, each returning the record that `--json` prints."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack, cast, overload

from footfall.config import cluster, params
from footfall.config.backends import backend_of
from footfall.config.jobs import JobConfig
from footfall.config.links import Links
from footfall.config.workspace import VARIABLE, Workspace
from footfall.data.store import dvc_project, ingestion, versions
from footfall.data.store.versions import Version
from footfall.pipeline import datasets, garbage_collection, nights
from footfall.pipeline.jobs import ExternalWeights, Job
from footfall.pipeline.outcomes import Outcome
from footfall.pipeline.results import (
    Benchmark,
    Conformance,
    DataExport,
    DataOverview,
    Demo,
    Reproduction,
    Withdrawal,
)
from footfall.pipeline.status import Status, champions, quarantined
from footfall.registry import history
from footfall.registry.history import Event
from footfall.serving.prediction import Prediction
from footfall.system.errors import FootfallError, UsageError
from footfall.system.locks import is_locked
from footfall_flows.services import environment, hosting, servers, sign_in
from footfall_flows.services.background import Service
from footfall_flows.session import OnProgress, Session

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Settings = Mapping[str, Any]
NO_SETTINGS: Settings = MappingProxyType({})
PIPELINE = "footfall.pipeline"
FLOWS = "footfall_flows.flows"
SIMULATED = "simulated-"  # begins the name of each of the demo's datasets


class ReadOptions(TypedDict, total=False):
    """How to read files. Each is the option of `data add` that has its name."""

    format: str | None
    fps: float | None
    unit: str | None
    homography: Any  # a file, or the 3x3 matrix
    scale: float | None
    columns: Mapping[str, str]
    step: float | None
    split_by: Literal["time", "recording", "hash"] | None
    options: Mapping[str, Any]


class Client:
    """One workspace: the folder that is named, else FOOTFALL_WORKSPACE, else the current folder.

    Training and ingest run in processes of their own, so a program's environment and logging stay as they are.
    Progress goes to the logger `footfall`, and to `on_progress`. Servers that a client has had to start run until it
    is closed, or the program ends.
    """

    def __init__(
        self, workspace: str | os.PathLike[str] | None = None, *, on_progress: OnProgress | None = None
    ) -> None:
        self._named = bool(workspace or os.environ.get(VARIABLE))
        self._session = Session(Workspace.at(Path(workspace) if workspace else None), on_progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()

    @property
    def root(self) -> Path:
        return self._session.workspace.root

    def init(self) -> Path:
        """Make the folder a workspace."""
        self._session.workspace.create()
        return self._open().root

    def demo(self) -> Demo:
        """Train every model on simulated data, in this workspace if it is a new one, and else in `footfall-demo`."""
        workspace = self._session.workspace
        known = params.load(workspace).datasets if workspace.exists() else {}
        if not self._named or not all(name.startswith(SIMULATED) for name in known):
            with Client(self.root / "footfall-demo", on_progress=self._session.on_progress) as inner:
                return inner.demo()
        self.init()
        return cast(Demo, self._session.call_with_servers(f"{FLOWS}.demo:demo", workspace, SIMULATED))

    def add_data(
        self,
        name: str,
        data: Paths | pd.DataFrame = (),
        *,
        replace: bool = False,
        since: str | date | None = None,
        **options: Unpack[ReadOptions],
    ) -> Version:
        """Add files, folders, archives or a DataFrame to a dataset, then ingest and validate what is new.

        Options that differ from the dataset's hold for these paths alone, or for the data `since` a date.
        """
        if not any(self.root.glob("*")):
            self.init()
        workspace, given = self._open(), datasets.source_options(**options, since=since)
        datasets.check_name(name)
        with datasets.as_files(workspace, name, self._paths(data)) as paths:
            return cast(
                Version,
                self._session.call(f"{datasets.__name__}:add", workspace, name, paths, given, replace),
            )

    def list_data(self) -> list[datasets.Dataset]:
        return datasets.list_all(self._open())

    def show_data(self, name: str) -> DataOverview:
        """What a dataset was understood to hold, the files that it came from, and those in quarantine."""
        return cast(DataOverview, self._session.call(f"{PIPELINE}.inspection:show", self._open(), name))

    def export_data(self, name: str, out: str | Path, *, overwrite: bool = False) -> DataExport:
        """Write what `table` gives to a CSV or Parquet file, however large it is."""
        given = self._open(), name, Workspace(Path.cwd()).path(out), overwrite
        return cast(DataExport, self._session.call(f"{PIPELINE}.inspection:export", *given))

    def forget_data(self, name: str, paths: Paths) -> Withdrawal:
        """Delete what these files, recordings or people gave from every version of a dataset. It cannot be undone."""
        names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        datasets.check_name(name)
        if not names or not all(map(str.strip, names)):
            raise UsageError("Name the files, recordings or people to forget.")
        workspace, has_registry = self._open(), self._session.has_registry()
        if has_registry:
            self._session.registry(needs_room=False)
        given = workspace, name, names, [workspace.label(self._path(each)) for each in names], has_registry
        return cast(Withdrawal, self._session.call(f"{PIPELINE}.withdrawal:forget", *given))

    def remove_data(self, name: str) -> None:
        """Stop following a dataset. Its files, versions and models stay."""
        ingestion.remove(self._open(), name)

    def table(self, dataset: str) -> pd.DataFrame:
        """A dataset's current version, in seconds and metres."""
        from footfall.data.store import snapshots

        params.load(workspace := self._open()).source(dataset)
        version = versions.current(workspace, dataset) or self.add_data(dataset)
        with workspace.busy():
            return snapshots.load(workspace, dataset, version.address).to_frame()

    def run(
        self,
        model: str,
        dataset: str,
        settings: Settings = NO_SETTINGS,
        *,
        budget: str | float | None = None,
        force: bool = False,
        nightly: bool = False,
    ) -> Outcome:
        """Train a model, and promote it if it is shown to be better. `nightly` also adds the job to every night."""
        return self.sweep(model, dataset, settings, trials=0, budget=budget, force=force, nightly=nightly)

    def sweep(
        self,
        model: str,
        dataset: str,
        settings: Settings = NO_SETTINGS,
        *,
        trials: int = 20,
        budget: str | float | None = None,
        force: bool = False,
        nightly: bool = False,
    ) -> Outcome:
        """Search for settings on validation, then run the best."""
        job = self._job(model, dataset, settings, budget, trials)
        flow = (
            (f"{FLOWS}.training:sweep_flow", model, dataset, trials)
            if trials
            else (f"{FLOWS}.training:train_flow", model, dataset)
        )
        outcome: Outcome = self._session.call_with_servers(*flow, _pairs(job), "", force)
        if nightly:
            params.add_job(self._open(), job)
        return outcome

    def register(
        self,
        model: str,
        dataset: str,
        weights: str | os.PathLike[str] | Mapping[str, Tensor],
        *,
        trained_on: str | Sequence[str],
        settings: Settings = NO_SETTINGS,
    ) -> Outcome:
        """Put weights that were trained elsewhere to the gate: a file, or a `state_dict`.

        `trained_on` says what they saw: `none` of this dataset, its `train` and validation splits, `all` of it, or
        other datasets by name. The gate leaves that out.
        """
        job, seen = (
            self._job(model, dataset, settings),
            [trained_on] if isinstance(trained_on, str) else list(trained_on),
        )
        if not seen:
            raise UsageError(
                "Say what the weights were trained on: none, train, all or the name of a dataset."
            )
        with TemporaryDirectory() as folder:
            if isinstance(weights, Mapping):
                from safetensors.torch import save_file

                tensors = {
                    name: tensor.detach().cpu().contiguous().clone() for name, tensor in weights.items()
                }
                save_file(tensors, weights := Path(folder, "state_dict.safetensors"))
            external = ExternalWeights(file=self._path(weights), trained_on=seen)
            flow = f"{FLOWS}.training:register_flow"
            return cast(Outcome, self._session.call_with_servers(flow, model, dataset, _pairs(job), external))

    def retrain(self) -> nights.Night:
        """Run tonight's flow now. A night in which something failed is returned too."""
        params.load(self._open())
        return cast(nights.Night, self._session.call_with_servers(f"{FLOWS}.launch:tonight"))

    def benchmark(
        self,
        model: str,
        dataset: str,
        settings: Settings = NO_SETTINGS,
        *,
        budget: str | float | None = None,
        seeds: int | None = None,
    ) -> Benchmark:
        """Score a model by the dataset's benchmark protocol. It never promotes."""
        job, function = self._job(model, dataset, settings, budget), "footfall.pipeline.benchmark:benchmark"
        return cast(Benchmark, self._session.call_with_servers(function, self._open(), job, seeds))

    def check(self, model: str, dataset: str | None = None, settings: Settings = NO_SETTINGS) -> Conformance:
        """Run the conformance suite on a model, with simulated data unless a dataset is named."""
        params.load(workspace := self._open())
        function = "footfall.pipeline.conformance.suite:check"
        return cast(Conformance, self._session.call(function, workspace, model, dataset, dict(settings)))

    @overload
    def predict(
        self,
        name: str,
        data: Paths | pd.DataFrame,
        *,
        out: None = None,
        settings: Settings = ...,
        plot: str | Path | None = ...,
        overwrite: bool = ...,
        **options: Unpack[ReadOptions],
    ) -> pd.DataFrame: ...

    @overload
    def predict(
        self,
        name: str,
        data: Paths | pd.DataFrame,
        *,
        out: str | Path,
        settings: Settings = ...,
        plot: str | Path | None = ...,
        overwrite: bool = ...,
        **options: Unpack[ReadOptions],
    ) -> Prediction: ...

    def predict(
        self,
        name: str,
        data: Paths | pd.DataFrame,
        *,
        out: str | Path | None = None,
        settings: Settings = NO_SETTINGS,
        plot: str | Path | None = None,
        overwrite: bool = False,
        **options: Unpack[ReadOptions],
    ) -> pd.DataFrame | Prediction:
        """Ask the champion, or NAME@VERSION, about files or a DataFrame, which are read like the dataset's own.

        It returns the answer, or with `out` writes it there and returns the record of that.
        """
        self._open().require_room()
        self._session.hold_servers()
        from footfall.serving import batch  # torch, while the servers start

        answer, prediction = batch.predict(
            self._session.registry(),
            name,
            self._paths(data),
            Path(out) if out else None,
            options=datasets.source_options(**options),
            settings=settings,
            plot=Path(plot) if plot else None,
            overwrite=overwrite,
        )
        return prediction if out else answer

    def serve(self, name: str, *, port: int | None = None) -> Service:
        """Answer over HTTP in the background, following promotions and rollbacks."""
        self._open()
        service = hosting.serve(self._session.registry(), name, port)
        service.callback(lambda: self)  # The servers stay for as long as this client does.
        return service

    def up(self, *, prefect_port: int | None = None, mlflow_port: int | None = None) -> Service:
        """Start both UIs, the deployments and the schedule, in the background."""
        params.load(workspace := self._open())
        workspace.require_room()
        ports = {"prefect": prefect_port, "mlflow": mlflow_port}
        return hosting.up(workspace, {name: port for name, port in ports.items() if port})

    def worker(self, *, queue: Literal["cpu", "gpu"] = "cpu", limit: int | None = None) -> Service:
        """Take a cluster's jobs on this machine, in the background."""
        if os.environ.get(cluster.VARIABLE):
            self.init()
        if not (shared := backend_of(workspace := self._open()).cluster):
            raise UsageError(f"A worker needs the cluster's addresses, in params.yaml or {cluster.VARIABLE}.")
        return hosting.worker(workspace, shared.pool, queue, limit)

    def login(self) -> Links:
        """Fresh links that sign a browser in to both UIs."""
        if not servers.running(workspace := self._open()):
            raise FootfallError("The servers are not running on this machine. Start them with `footfall up`.")
        return sign_in.links(workspace)

    def env(self) -> dict[str, str]:
        """The variables that MLflow's and Prefect's own clients need, the password among them."""
        return environment.for_clients(self._open())

    def status(self) -> Status:
        backend = backend_of(workspace := self._open())
        up = bool(backend.cluster) or is_locked(workspace.lock("up"))
        serving = up or (servers.running(workspace) and servers.in_use(workspace))
        night, links = params.load(workspace).nightly, backend.links() if serving else None
        return Status(
            champions=champions(self._session.registry()) if links or self._session.has_registry() else [],
            quarantined=quarantined(workspace),
            servers=links,
            last_night=nights.last(workspace),
            next_night=night.next() if up else None,
        )

    def history(self, name: str) -> list[Event]:
        """Every decision about a champion, oldest first."""
        self._open()
        (registry := self._session.registry()).require(name)
        return history.read(registry, name).events

    def rollback(self, name: str, *, reason: str = "") -> Event:
        """Go back to the previous champion."""
        self._open()
        from footfall.registry import promotion

        return promotion.roll_back(self._session.registry(), name, reason)

    def promote(self, name: str, version: int, *, reason: str) -> Event:
        """Make a version champion without the gate."""
        self._open()
        from footfall.registry import promotion

        return promotion.force(self._session.registry(), name, version, reason)

    def reproduce(self, name: str, version: int) -> Reproduction:
        """Train a version again on its own data, and report the difference."""
        function = "footfall.pipeline.reproduction:reproduce"
        with (workspace := self._open()).busy():
            return cast(Reproduction, self._session.call_with_servers(function, workspace, name, version))

    def gc(
        self, *, yes: bool = False, keep: int = 2, replaced: bool = False
    ) -> garbage_collection.Collection:
        """Show what old models, data and checkpoints could be freed, and with `yes` free them.

        `replaced` includes the last copy of data that was corrected, replaced or removed.
        """
        workspace = self._open()
        registry = self._session.registry(needs_room=False) if self._session.has_registry() else None
        return garbage_collection.collect(workspace, registry, keep, yes, replaced)

    def _open(self) -> Workspace:
        workspace = Workspace.find(self.root)
        with suppress(FootfallError, OSError):  # Whatever needs the file that is at fault says so.
            dvc_project.update(workspace)
        return workspace

    def _job(
        self, model: str, dataset: str, settings: Settings, budget: str | float | None = None, trials: int = 0
    ) -> Job:
        """Mistakes are found before any server starts, unless that would import a plug-in."""
        known = params.load(self._open())
        plain = json.loads(json.dumps({**settings, **({"budget": budget} if budget else {})}, default=_plain))
        job = Job.parse({"model": model, "dataset": dataset, "settings": plain, "trials": trials}, "The job")
        if not known.plugins:
            job.config()
        known.source(dataset)
        return job

    def _path(self, path: str | os.PathLike[str]) -> Path:
        """From the current folder, or else from the workspace."""
        here, there = Workspace(Path.cwd()).path(Path(path)), self._session.workspace.path(Path(path))
        return there if there.exists() and not here.exists() else here

    def _paths(self, data: Paths | pd.DataFrame) -> list[Path] | pd.DataFrame:
        if isinstance(data, str | os.PathLike):
            return [self._path(data)]
        return data if hasattr(data, "columns") else [self._path(path) for path in data]


def _pairs(job: JobConfig) -> list[str]:
    """Settings as a form takes them. JSON is YAML."""
    return [f"{key}={json.dumps(value)}" for key, value in job.settings.items()]


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's."""
    return value.tolist() if hasattr(value, "tolist") else str(value)

"""params.yaml: the datasets, the night, the gate, plug-ins and the cluster."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from functools import lru_cache
from importlib.util import find_spec
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, field_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from footfall.config import cluster
from footfall.config.cluster import Cluster
from footfall.config.jobs import JobConfig
from footfall.config.source import Source
from footfall.config.workspace import Workspace
from footfall.system.durations import Duration
from footfall.system.errors import UsageError
from footfall.system.files import write_text
from footfall.system.locks import locked
from footfall.system.records import Record


def dataset_name(name: str) -> str:
    """Names reach DVC's shell commands, paths and MLflow's filters, so they are kept plain."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise ValueError(f"{name!r} is no dataset name: use up to 64 letters, digits, - and _")
    return name


def module_name(name: str) -> str:
    if name.endswith(".py") or not all(part.isidentifier() for part in name.split(".")):
        raise ValueError(
            f"{name!r} is not a module's name: for mine.py write mine, and for lib/mine.py lib.mine"
        )
    return name


def _next(cron: str, after: datetime) -> datetime:
    fields = cron.split()  # A sixth field counts seconds. Prefect takes it last, and cronsim first.
    return next(CronSim(" ".join(fields[5:] + fields[:5]), after))


class NightlyConfig(Record):
    cron: str = "0 2 * * *"
    timezone: str = "UTC"
    budget: Duration = 4 * 3600
    jobs: list[JobConfig] = Field(default_factory=list)

    @field_validator("cron")
    @classmethod
    def _fires(cls, cron: str) -> str:
        try:
            _next(cron, datetime.now())
        except (CronSimError, StopIteration) as error:
            raise ValueError(f"{cron!r} is not a cron line such as '0 2 * * *' ({error})") from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _exists(cls, timezone: str) -> str:
        try:
            ZoneInfo(timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{timezone!r} is not a time zone such as Europe/Zurich") from None
        return timezone

    @field_validator("jobs", mode="before")
    @classmethod
    def _emptied(cls, jobs: Any) -> Any:
        return [] if jobs is None else jobs

    def now(self) -> datetime:
        return datetime.now(ZoneInfo(self.timezone))

    def next(self) -> datetime:
        return _next(self.cron, self.now())


class GateConfig(Record):
    alpha: float = Field(default=0.05, gt=0, lt=0.5)
    margin: float = Field(default=0.005, ge=0, lt=1)
    min_groups: int = Field(default=5, ge=2)


class Params(Record):
    format: Literal[1, 2]  # 2 adds `plugins`, and a dataset's `overrides`
    plugins: list[Annotated[str, AfterValidator(module_name)]] = Field(default_factory=list)
    nightly: NightlyConfig = Field(default_factory=NightlyConfig)
    gate: GateConfig = Field(default_factory=GateConfig)
    cluster: Cluster | None = None
    datasets: dict[Annotated[str, AfterValidator(dataset_name)], Source]

    def source(self, dataset: str) -> Source:
        if dataset not in self.datasets:
            known = f" This workspace has {', '.join(self.datasets)}." if self.datasets else ""
            raise UsageError(f"There is no dataset {dataset!r}. Add it with `footfall data add`.{known}")
        return self.datasets[dataset]


def load(workspace: Workspace) -> Params:
    return Params.parse(_parse(workspace.params.read_bytes(), str(workspace.params)), str(workspace.params))


def load_cluster(workspace: Workspace) -> Cluster | None:
    """It is read apart from the rest, so that the servers can run, and report a mistake elsewhere in the file."""
    if text := os.environ.get(cluster.VARIABLE):
        settings, where = _parse(text.encode(), cluster.VARIABLE), cluster.VARIABLE
    elif b"cluster" in (content := workspace.params.read_bytes()):
        settings = _parse(content, where := str(workspace.params)).get("cluster")
    else:
        return None
    if settings and not all(map(find_spec, ("psycopg", "dvc_s3", "boto3"))):
        raise UsageError("A cluster needs more libraries. In Footfall's clone, run: pip install '.[cluster]'")
    return Cluster.parse(settings, where) if settings else None


@contextmanager
def editing(workspace: Workspace) -> Iterator[Any]:
    """The document, to change in place. It is written back with its comments, if it is still valid."""
    with locked(workspace.lock("params")):
        load(workspace)
        yaml = YAML()
        yaml.width = 4096
        yaml.indent(sequence=4, offset=2)
        document = yaml.load(workspace.params)
        night = document.setdefault("nightly", {})
        night["jobs"] = night.get("jobs") or []  # Fresh containers, so that entries are written as blocks.
        document["datasets"] = document["datasets"] or {}
        yield document
        Params.parse(document, str(workspace.params))
        yaml.dump(document, text := io.StringIO())
        write_text(workspace.params, text.getvalue())


def quote_dates(workspace: Workspace) -> None:
    """People write `since: 2027-03-01`, and DVC refuses a parameter that YAML takes for a date."""

    def dated(document: Any) -> list[Any]:
        overrides = (each for source in document["datasets"].values() for each in source.get("overrides", ()))
        return [each for each in overrides if isinstance(each.get("since"), date)]

    load(workspace)
    if dated(_parse(workspace.params.read_bytes(), str(workspace.params))):
        with editing(workspace) as document:
            for each in dated(document):
                each["since"] = each["since"].isoformat()


def add_job(workspace: Workspace, job: JobConfig) -> None:
    """Add a nightly job, unless the night has it already."""
    with editing(workspace) as document:
        if job.dataset not in document["datasets"]:
            raise UsageError(
                f"The dataset {job.dataset} has been removed, so the job was not added to the night."
            )
        if job.key() not in (known.key() for known in load(workspace).nightly.jobs):
            document["nightly"]["jobs"].append(job.model_dump(exclude_defaults=True))


@lru_cache(maxsize=8)
def _parse(content: bytes, where: str) -> Any:
    try:
        return YAML(typ="safe").load(content)
    except YAMLError as error:
        raise UsageError(f"{where} is not valid YAML: {error}") from None

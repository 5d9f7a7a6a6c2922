"""From a dataset's sources to its next version.

Sources are read and validated in a scratch folder, by processes of their own. Only good data, and only then its
settings, reach params.yaml and DVC. So whenever this is killed or fails, the dataset is as it was.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

from footfall.config import params
from footfall.config.backends import backend_of
from footfall.config.source import Source
from footfall.config.workspace import Workspace
from footfall.data.store import dvc, dvc_project, inventory, remote, versions
from footfall.data.store.versions import Version
from footfall.system import calls
from footfall.system.errors import DataError
from footfall.system.locks import locked

STAGES = "footfall.data.store.stages"
# Fresh pages from the kernel cost a third of reading a large table, so glibc is told to keep those that are freed.
REUSED_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


def fresh(workspace: Workspace, dataset: str) -> Version | None:
    """The last good version, if no source, setting, check or reader has changed since."""
    source, version = params.load(workspace).source(dataset), versions.current(workspace, dataset)
    return version if version and inventory.is_up_to_date(workspace, version, source) else None


class Ingestion(ExitStack):
    """The sole right to change a dataset, within a `with` block. `source` is a new one, in place of its own."""

    def __init__(self, workspace: Workspace, dataset: str, source: Source | None = None) -> None:
        super().__init__()
        self.workspace, self.dataset, self.folder = workspace, dataset, workspace.scratch / dataset
        self.is_new, self.sources = source is not None, ""
        self.source = source or params.load(workspace).source(dataset)

    def __enter__(self) -> "Ingestion":
        with ExitStack() as held:
            held.enter_context(_turn(self.workspace, self.dataset))
            if not self.is_new:  # It may have been replaced or removed while this waited.
                self.source = params.load(self.workspace).source(self.dataset)
            self.push(held.pop_all())
        self.callback(shutil.rmtree, self.folder, ignore_errors=True)
        return self

    def ingest(self, *, replace: bool = False) -> None:
        """Read the sources, unless the current version is theirs already."""
        if self._unchanged:
            return
        if not replace:
            inventory.require_all_sources(self.workspace, self.dataset, self.source)
        sources = inventory.digest(self.workspace, self.source)
        shutil.rmtree(self.folder, ignore_errors=True)
        env = REUSED_MEMORY | dict(os.environ)
        # Great Expectations takes as long to import as a large file does to read, so it does so meanwhile.
        self.validator = self.enter_context(
            calls.ChildProcess(env, ["footfall.data.validation.expectations"])
        )
        with self._naming_deaths():
            calls.call(f"{STAGES}:ingest", self.workspace, self.source, self.folder, env=env)
        self.sources = sources

    def validate(self) -> Version:
        """Accept what was ingested as the current version, or raise ValidationFailed."""
        if self._unchanged:
            return self._unchanged
        workspace, dataset, outputs = self.workspace, self.dataset, self.workspace.dataset(self.dataset)
        with self._naming_deaths():
            self.validator.call(f"{STAGES}:validate", workspace, dataset, self.folder)
        self._save_source()
        with locked(workspace.lock("data")) as lock:
            shutil.rmtree(outputs, ignore_errors=True)
            outputs.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.folder, outputs)
            dvc.call(workspace, lock, "commit", "--force", *dvc_project.stage_names(dataset))
            version = versions.accept(workspace, dataset)
        if bucket := backend_of(workspace).bucket:
            remote.push(workspace, dataset, bucket)
        inventory.remember(workspace, version, self.sources)
        return version

    @cached_property
    def _unchanged(self) -> Version | None:
        same = self.source == params.load(self.workspace).datasets.get(self.dataset)
        return fresh(self.workspace, self.dataset) if same else None

    @contextmanager
    def _naming_deaths(self) -> Iterator[None]:
        try:
            yield
        except calls.ProcessDied as death:
            raise DataError(f"{self.dataset} could not be read. {death}") from None

    def _save_source(self) -> None:
        """Options that the reader chose by looking at the data are saved too, so that more data cannot change them."""
        settings = json.loads((self.folder / "notes.json").read_bytes())["source"]
        if self.is_new:
            before = params.load(self.workspace).datasets.get(self.dataset)
            for path in self.source.paths:
                if not before or path not in before.paths:
                    dvc_project.ignore_source(self.workspace, path)
            with params.editing(self.workspace) as document:
                document["datasets"][self.dataset] = settings
        elif settled := {key: value for key, value in settings.items() if getattr(self.source, key) is None}:
            with params.editing(self.workspace) as document:
                document["datasets"].get(self.dataset, {}).update(settled)


def update(
    workspace: Workspace, dataset: str, source: Source | None = None, *, replace: bool = False
) -> Version:
    """The version of the sources as they are now. A new `source` is kept only if its data is good."""
    with Ingestion(workspace, dataset, source) as ingestion:
        ingestion.ingest(replace=replace)
        return ingestion.validate()


def remove(workspace: Workspace, dataset: str) -> None:
    """Stop following a dataset, and drop its nightly jobs. Its versions and its suite stay."""
    params.load(workspace).source(dataset)
    with _turn(workspace, dataset), locked(workspace.lock("data")):
        with params.editing(workspace) as document:
            document["datasets"].pop(dataset, None)
            jobs = document["nightly"]["jobs"]
            document["nightly"]["jobs"] = [job for job in jobs if job["dataset"] != dataset]
        shutil.rmtree(workspace.dataset(dataset), ignore_errors=True)
        dvc_project.update(workspace)


@contextmanager
def _turn(workspace: Workspace, dataset: str) -> Iterator[None]:
    with workspace.busy(), locked(workspace.lock(f"dataset-{dataset}")):
        yield

"""From a dataset's sources to its next version.

What is new is read and validated in a scratch folder, by processes of their own. Only good data, and only then its
settings, reach params.yaml and the store. So whenever this is killed or fails, the dataset is as it was.
"""

import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial

from footfall.config import params
from footfall.config.source import Source, covers
from footfall.config.workspace import Workspace
from footfall.data.store import dvc, dvc_project, inventory, journal, ledger, publishing, remote, versions
from footfall.data.store.versions import Version
from footfall.data.validation import page
from footfall.data.validation.findings import ValidationFailed, Verdict
from footfall.system import calls
from footfall.system.errors import DataError, FootfallError
from footfall.system.files import write_text
from footfall.system.locks import locked

log = logging.getLogger(__name__)
STORE = __package__
VALIDATOR = ["footfall.data.validation.lazy_scipy", f"{STORE}.quarantine"]  # the modules that it loads first
MAX_REREADS = 3
# Fresh pages from the kernel cost a third of reading a large table, so glibc is told to keep those that are freed.
REUSED_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


def fresh(workspace: Workspace, dataset: str) -> Version | None:
    """The last good version, if no source, setting, check or reader has changed since."""
    source, version = params.load(workspace).source(dataset), versions.current(workspace, dataset)
    if not version or ledger.unfinished(workspace, dataset).exists():
        return None
    return (
        version.model_copy(update={"changes": []})
        if inventory.is_up_to_date(workspace, version, source)
        else None
    )


class Ingestion(ExitStack):
    """The sole right to change a dataset, within a `with` block. `source` is a new one, in place of its own.

    With `by_dvc`, this is DVC's own stage, and DVC is not called.
    """

    def __init__(
        self, workspace: Workspace, dataset: str, source: Source | None = None, *, by_dvc: bool = False
    ) -> None:
        super().__init__()
        self.workspace, self.dataset, self.folder = workspace, dataset, workspace.scratch / dataset
        self.is_new, self.by_dvc, self.forced, self.to_validate = source is not None, by_dvc, False, False
        self.source = source or params.load(workspace).source(dataset)

    def __enter__(self) -> "Ingestion":
        with ExitStack() as held:
            held.enter_context(turn(self.workspace, self.dataset))
            if not self.is_new:  # It may have been replaced or removed while this waited.
                self.source = params.load(self.workspace).source(self.dataset)
            self.push(held.pop_all())
        self.callback(shutil.rmtree, self.folder, ignore_errors=True)
        return self

    def ingest(self, named: Sequence[str] = (), *, replace: bool = False) -> None:
        """Read the sources that are new or changed. Some of the `named` paths' data must be good."""
        # A dataset that was removed starts again when its name is used again.
        replace |= self.dataset not in params.load(self.workspace).datasets
        self.forced = replace or any(self._is_doubted(path) for path in named)
        if self._unchanged:
            return
        env = REUSED_MEMORY | dict(os.environ)
        # Great Expectations takes as long to import as a large file does to read, so it does so meanwhile.
        self.validator = self.enter_context(calls.ChildProcess(env, VALIDATOR))
        self.reader = self.enter_context(calls.ChildProcess(env, [f"{STORE}.merging"]))
        with self._naming_deaths():
            if ledger.unfinished(self.workspace, self.dataset).exists():
                self.reader.call(f"{STORE}.forgetting:finish", self.workspace, self.dataset)
            given = self.workspace, self.dataset, self.source, named, replace, self.folder
            self.read = partial(self.reader.call, f"{STORE}.intake:read", *given)
            self.to_validate = self.read()

    def validate(self) -> Version:
        """Accept the good files and quarantine the bad. Where that leaves nothing to go on with, it raises."""
        if self._unchanged:
            return self._unchanged
        workspace, dataset = self.workspace, self.dataset
        with self._naming_deaths():
            verdict = self._verdict()
            try:
                merged = self.reader.call(f"{STORE}.merging:merge", self.folder, verdict)
            except ValidationFailed as failure:
                write_text(workspace.validation_page(dataset), page.render(dataset, failure.findings))
                raise
        version: Version = merged.update.version
        assert version.source
        dvc_project.check_lock_file(workspace)
        self._save_source(version.source)
        publishing.publish(workspace, merged.update, merged.ledger)
        journal.add(workspace, version)
        quarantined = {each.file: each.reason for each in version.quarantined}
        write_text(
            workspace.validation_page(dataset),
            page.render(dataset, version.findings, version.notes, quarantined),
        )
        with ThreadPoolExecutor(1) as meanwhile:
            drawn = meanwhile.submit(self._draw, version)
            if not self.by_dvc:
                self._update_lock_file()
                remote.push(workspace, dataset)
            inventory.remember(workspace, version, merged.sighting)
            drawn.result()
        return version

    @cached_property
    def _unchanged(self) -> Version | None:
        same = self.source == params.load(self.workspace).datasets.get(self.dataset)
        return fresh(self.workspace, self.dataset) if same and not self.forced else None

    def _verdict(self) -> Verdict:
        """A bad file may have given the others a wrong step. They are then read again, and another file settles it."""
        invalid = list[str]()
        while self.to_validate:
            verdict: Verdict = self.validator.call(f"{STORE}.quarantine:judge", self.folder)
            if verdict.unsettling in ("", *invalid) or len(invalid) == MAX_REREADS:
                return verdict
            invalid.append(verdict.unsettling)
            self.to_validate = self.read(invalid)
        return Verdict()

    def _is_doubted(self, path: str) -> bool:
        """Whether naming it must read a file again, to refuse it or to take it back after it was forgotten."""
        entries = ledger.load(self.workspace, self.dataset).entries.values()
        return any(covers(path, file) for entry in entries if entry.is_doubted for file in entry.files)

    @contextmanager
    def _naming_deaths(self) -> Iterator[None]:
        try:
            yield
        except calls.ProcessDied as death:
            raise DataError(f"{self.dataset} could not be read. {death}") from None

    def _save_source(self, source: Source) -> None:
        """The rule that splits games is saved too, so that more games cannot change it."""
        before = params.load(self.workspace).datasets.get(self.dataset)
        if self.is_new and source != before:
            for path in source.paths:
                if not before or path not in before.paths:
                    dvc_project.ignore_source(self.workspace, path)
            with params.editing(self.workspace) as document:
                document["datasets"][self.dataset] = source.document()
                document["format"] = max(document["format"], source.params_format())
        elif source.split_by != self.source.split_by:
            with params.editing(self.workspace) as document:
                document["datasets"].get(self.dataset, {})["split_by"] = source.split_by

    def _draw(self, version: Version) -> None:
        with suppress(calls.ProcessDied):  # The data is in, and `data show` draws it again.
            self.reader.call(f"{STORE}.overview:draw", self.workspace, version)

    def _update_lock_file(self) -> None:
        """The data is safe by now. A source that DVC cannot open must not hold up the others."""
        with locked(self.workspace.lock("data")) as lock:
            try:
                dvc.call(self.workspace, lock, "commit", "--force", dvc_project.stage_name(self.dataset))
            except FootfallError as error:
                log.warning("dvc.lock is out of date. %s", error)


def update(
    workspace: Workspace,
    dataset: str,
    source: Source | None = None,
    named: Sequence[str] = (),
    *,
    replace: bool = False,
) -> Version:
    """The version with the sources as they are now. A new `source` is kept only if its data is good."""
    with Ingestion(workspace, dataset, source) as ingestion:
        ingestion.ingest(named, replace=replace)
        return ingestion.validate()


def remove(workspace: Workspace, dataset: str) -> None:
    """Stop following a dataset, and drop its nightly jobs. Its versions and its suite stay."""
    params.load(workspace).source(dataset)
    with turn(workspace, dataset), locked(workspace.lock("data")):
        with params.editing(workspace) as document:
            document["datasets"].pop(dataset, None)
            jobs = document["nightly"]["jobs"]
            document["nightly"]["jobs"] = [job for job in jobs if job["dataset"] != dataset]
        dvc_project.update(workspace)


@contextmanager
def turn(workspace: Workspace, dataset: str) -> Iterator[None]:
    with workspace.busy(), locked(workspace.lock(f"dataset-{dataset}")):
        yield

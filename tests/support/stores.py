"""A site whose exports are taken in by the real steps, in this process and without DVC's commands, for speed."""

import pkgutil
import tempfile
from contextlib import nullcontext
from functools import cache
from pathlib import Path

import pandas as pd

from footfall.data.simulations import crowd
from footfall.data.store import ingestion, snapshots, versions
from footfall.pipeline import datasets, garbage_collection, withdrawal
from footfall.system import calls

DAY, NEW_YEAR = 86400, 1798761600  # 2027-01-01, in seconds since 1970


class Inline(nullcontext):
    def __init__(self, *arguments):
        super().__init__(self)

    def call(self, function, *arguments, on_report=None):
        try:
            return pkgutil.resolve_name(function)(*arguments)
        finally:
            tempfile.tempdir = None


@cache
def _walks(seed, seconds):
    return pd.DataFrame(crowd.simulate(seconds, seed), columns=["time", "id", "x", "y"]).round(3)


def day(number, seconds=240, seed=None):
    """Tracks from 08:00 of that day in 2027, on a clock that counts from 1970. Day 0 has a clock from zero."""
    rows = _walks(number if seed is None else seed, seconds)
    start = number and NEW_YEAR + (number - 1) * DAY + 8 * 3600
    return rows.assign(time=(rows["time"] / 25 + start).round(2), id=rows["id"].astype(int))


class Site:
    def __init__(self, workspace, monkeypatch):
        self.workspace, self.folder, self.name = workspace, workspace.root / "exports", "hall"
        monkeypatch.setattr(calls, "ChildProcess", Inline)
        monkeypatch.setattr(ingestion.Ingestion, "_update_lock_file", lambda self: None)
        monkeypatch.setattr(ingestion.Ingestion, "_draw", lambda self, version: None)

    def write(self, name, content):
        (file := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else content.to_csv(index=False)
        file.write_text(text)
        return file

    def add(self, *paths, replace=False, **options):
        return datasets.add(self.workspace, self.name, paths, datasets.source_options(**options), replace)

    def start(self, format="tracks", **options):
        return self.add(self.folder, format=format, **options)

    def night(self):
        return ingestion.update(self.workspace, self.name)

    def changes(self):
        return {Path(change.file).name: change.what for change in self.night().changes}

    def forget(self, *names):
        return withdrawal.forget(self.workspace, self.name, names, names, False)

    def gc(self, replaced=False):
        return garbage_collection.collect(self.workspace, None, 2, True, replaced)

    @property
    def version(self):
        return versions.current(self.workspace, self.name)

    def table(self, version=None):
        snapshots.open_version.cache_clear()
        return snapshots.load(self.workspace, self.name, (version or self.version).address).to_frame()

    def holds(self, *frames):
        """Whether the dataset is exactly these rows."""
        ours, theirs = (
            table[["time", "id", "x", "y"]]
            .astype(float)
            .round(3)
            .sort_values(["time", "id", "x"], ignore_index=True)
            for table in (self.table(), pd.concat(frames))
        )
        pd.testing.assert_frame_equal(ours, theirs, rtol=0, atol=2e-3)
        return True

    def stored_bytes(self):
        return sum(file.stat().st_size for file in self.workspace.store(self.name).iterdir())


def quarantined(version):
    return {Path(each.file).name: each.reason for each in version.quarantined}

"""dataset.json: a version's facts, and its list of parts. Its MD5 is the version's address.

In format 1 a version was one folder, which DVC's name for it addressed. It opens as a version of one part.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from footfall.config.workspace import Workspace
from footfall.data.store import dvc_internals, ledger, objects
from footfall.system.errors import DataError
from footfall.system.records import Record

FORMAT = 2
NAME, SEGMENTS = "dataset.json", "segments.parquet"


class Part(Record):
    """Files that were written once. Versions share them."""

    files: dict[str, str]  # the MD5 of each
    without: list[int] = Field(default_factory=list)  # rows of its segments that this version has replaced

    @property
    def id(self) -> str:
        return self.files.get(SEGMENTS) or self.files[NAME]


class Manifest(Record):
    format: int
    kind: str
    facts: dict[str, Any]  # what holds for all rows, such as the step
    hash: str
    rows: int
    groups: int
    parts: list[Part]

    def objects(self) -> set[objects.Object]:
        return {each for part in self.parts for each in part.files.items()}


def load(workspace: Workspace, dataset: str, address: str) -> Manifest:
    if not (workspace.versions(dataset) / f"{address}.dvc").exists():
        with suppress(objects.Missing):
            return _parsed(objects.locate(workspace, dataset, NAME, address))
    folder = workspace.versions(dataset) / address
    files = {file.name: dvc_internals.md5(file) for file in folder.glob("*")}
    if dvc_internals.listing(files)[0] != f"{address}.dir":
        try:
            files = dvc_internals.listed(objects.locate(workspace, dataset, NAME, f"{address}.dir"))
        except objects.Missing:
            if address in ledger.load(workspace, dataset).deleted:
                raise objects.Missing(
                    f"Version {address} of {dataset} held data that has been forgotten."
                ) from None
            raise objects.Missing(
                f"Version {address} of {dataset} has not been pulled, was freed by `footfall gc`, or is damaged. "
                "If a DVC remote has it, get it with `dvc pull`."
            ) from None
    return _parsed(locate(workspace, dataset, address, NAME, files[NAME]), parts=[Part(files=files)])


def locate(workspace: Workspace, dataset: str, address: str, name: str, md5: str) -> Path:
    """A file of the version with this address."""
    if objects.is_whole(file := workspace.versions(dataset) / address / name, md5):
        return file
    return objects.locate(workspace, dataset, name, md5)


def _parsed(file: Path, **more: Any) -> Manifest:
    document = json.loads(file.read_bytes())
    if document["format"] > FORMAT:
        raise DataError(f"{file} was written by a later Footfall. Upgrade to read it.")
    return Manifest(**document, **more)

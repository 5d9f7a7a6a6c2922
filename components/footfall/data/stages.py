"""The commands in dvc.yaml: `python -m footfall.data.stages STAGE DATASET`, from the workspace."""

import json
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from footfall import environment, params
from footfall.data import inventory, kinds
from footfall.data.findings import BrokenContract
from footfall.data.source import Source
from footfall.errors import FootfallError, explained
from footfall.files import write_text
from footfall.workspace import Workspace


def scan(workspace: Workspace, source: Source, outputs: Path) -> None:
    write_text(outputs / "inventory.json", json.dumps(inventory.take(workspace, source)))


def ingest(workspace: Workspace, source: Source, outputs: Path) -> None:
    from footfall.data.reading import read

    with tempfile.TemporaryDirectory(dir=outputs) as scratch:
        tempfile.tempdir = scratch  # for decoded video
        data, notes = read(workspace, source, Path(scratch))
        data.save(Path(scratch, "content"))
        shutil.rmtree(outputs / "content", ignore_errors=True)
        Path(scratch, "content").rename(outputs / "content")
    document = {"notes": notes, "settled": data.settled, "implied": data.implied()}
    write_text(outputs / "notes.json", json.dumps(document))


def validate(dataset: str, outputs: Path) -> None:
    from footfall.data import contracts

    data = kinds.load(outputs / "content")
    findings = contracts.run(import_module(f"footfall.data.kinds.{data.kind}.contract").suites(data))
    write_text(outputs / "findings.json", json.dumps([finding.model_dump() for finding in findings]))
    if not all(finding.passed for finding in findings):
        raise BrokenContract(dataset, findings)


def main(stage: str, dataset: str) -> None:
    environment.prepare()
    try:
        with explained():
            workspace = Workspace.find(Path())
            source, outputs = params.load(workspace).source(dataset), workspace.dataset(dataset)
            if stage == "validate":
                validate(dataset, outputs)
            else:
                {"scan": scan, "ingest": ingest}[stage](workspace, source, outputs)
    except FootfallError as error:
        sys.exit(f"footfall: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])

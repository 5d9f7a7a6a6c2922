"""The commands in dvc.yaml: `python -m footfall.data.stages STAGE DATASET`, from the workspace."""

import json
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from footfall import environment, params, tether
from footfall.data import inventory, kinds
from footfall.data.findings import BrokenContract, Finding
from footfall.errors import FootfallError, explained
from footfall.files import write_text
from footfall.workspace import Workspace

FAILURE = "footfall failure: "  # begins the line that tells a flow why a stage failed


def scan(workspace: Workspace, dataset: str) -> None:
    found = inventory.take(workspace, params.load(workspace).source(dataset))
    write_text(workspace.dataset(dataset) / "inventory.json", json.dumps(found))


def ingest(workspace: Workspace, dataset: str) -> None:
    from footfall.data.reading import read

    scratch = workspace.scratch / dataset
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    tempfile.tempdir = str(scratch)  # for decoded video
    try:
        data, notes = read(workspace, params.load(workspace).source(dataset), scratch)
        data.save(scratch / "content")
        shutil.rmtree(workspace.dataset(dataset) / "content", ignore_errors=True)
        shutil.move(scratch / "content", workspace.dataset(dataset) / "content")
        told = {"notes": notes, "settled": data.settled, "implied": data.implied()}
        write_text(workspace.dataset(dataset) / "notes.json", json.dumps(told))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def validate(workspace: Workspace, dataset: str) -> list[Finding]:
    from footfall.data import contracts

    data = kinds.load(workspace.dataset(dataset) / "content")
    findings = contracts.run(import_module(f"footfall.data.kinds.{data.kind}.contract").suites(data))
    write_text(workspace.dataset(dataset) / "findings.json", json.dumps([f.model_dump() for f in findings]))
    if not all(finding.passed for finding in findings):
        raise BrokenContract(dataset, findings)
    return findings


def main(stage: str, dataset: str) -> None:
    environment.prepare()
    tether.watch()
    try:
        with explained():
            {"scan": scan, "ingest": ingest, "validate": validate}[stage](Workspace.find(Path()), dataset)
    except FootfallError as error:
        sys.exit(FAILURE + json.dumps([type(error).__name__, str(error)]))


if __name__ == "__main__":
    main(*sys.argv[1:])

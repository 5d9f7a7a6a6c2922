"""The two stages in dvc.yaml: `python -m footfall.data.store.stages ingest|validate DATASET`, from the workspace."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from footfall.config import params
from footfall.config.source import Source
from footfall.config.workspace import Workspace
from footfall.data import kinds, reading
from footfall.data.store import inventory, versions
from footfall.data.validation import page
from footfall.data.validation.findings import ValidationFailed
from footfall.plugins import discovery
from footfall.system import environment
from footfall.system.errors import FootfallError, user_errors
from footfall.system.files import write_text
from footfall.system.locks import locked


def ingest(workspace: Workspace, source: Source, outputs: Path) -> None:
    outputs.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=outputs) as scratch:
        tempfile.tempdir = scratch  # for decoded video
        data, notes = reading.read(workspace, source, Path(scratch))
        data.save(Path(scratch, "content"))
        shutil.rmtree(outputs / "content", ignore_errors=True)
        Path(scratch, "content").rename(outputs / "content")
    settings = {**data.settled, **source.model_dump(mode="json", exclude_defaults=True)}
    document = {"notes": notes, "source": settings, "implied": data.implied_options()}
    files = inventory.file_names(workspace, source)
    write_text(outputs / "notes.json", json.dumps(document | {"files": files}, indent=1))


def validate(workspace: Workspace, dataset: str, outputs: Path) -> None:
    from footfall.data.validation import expectations  # Great Expectations takes seconds to import.

    with locked(workspace.lock("gx")):
        expectations.create_project(workspace.root)
    findings, limits = expectations.validate(kinds.load(outputs / "content"), workspace.suite(dataset))
    notes = json.loads((outputs / "notes.json").read_bytes())["notes"]
    write_text(workspace.validation_page(dataset), page.render(dataset, findings, notes))
    if not all(finding.passed for finding in findings):
        raise ValidationFailed(dataset, findings)
    document = {"findings": [finding.model_dump() for finding in findings], "limits": limits}
    write_text(outputs / "findings.json", json.dumps(document, indent=1))


def main(stage: str, dataset: str) -> None:
    workspace = Workspace.find(Path())
    settings, outputs = params.load(workspace), workspace.dataset(dataset)
    os.environ.update(discovery.variables(workspace.root, settings.plugins))
    with workspace.busy(), locked(workspace.lock(f"dataset-{dataset}")):
        if stage == "ingest":
            inventory.require_all_sources(workspace, dataset, source := settings.source(dataset))
            ingest(workspace, source, outputs)
        else:
            validate(workspace, dataset, outputs)
            versions.accept(workspace, dataset)


if __name__ == "__main__":
    environment.prepare()
    try:
        with user_errors():
            main(*sys.argv[1:])
    except FootfallError as error:
        sys.exit(f"footfall: {error}")

"""The stage in dvc.yaml: `python -m footfall.data.store.stages ingest DATASET`, from the workspace."""

import os
import sys
from pathlib import Path

from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.data.store.ingestion import Ingestion
from footfall.plugins import discovery
from footfall.system import environment
from footfall.system.errors import FootfallError, user_errors


def ingest(dataset: str) -> None:
    workspace = Workspace.find(Path())
    os.environ.update(discovery.variables(workspace.root, params.load(workspace).plugins))
    with Ingestion(workspace, dataset, by_dvc=True) as ingestion:
        ingestion.ingest()
        for each in ingestion.validate().quarantined:
            print(f"In quarantine: {each.file}. {each.reason}")


if __name__ == "__main__":
    environment.prepare()
    try:
        with user_errors():
            ingest(sys.argv[2])
    except FootfallError as error:
        sys.exit(f"footfall: {error}")

"""Making a version of what lies in a scratch folder.

Each write is atomic, and current.json comes last. So a kill leaves either version current and whole, and at most some
files that no version lists, which gc frees.
"""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from footfall.config.workspace import Workspace
from footfall.data.store import inventory, ledger, manifests, objects, versions
from footfall.data.store.ledger import Ledger
from footfall.data.store.versions import Version
from footfall.system.locks import locked


@dataclass(frozen=True)
class Update:
    version: Version
    # Those that are new, with the version's list last.
    files: dict[objects.Object, Path] = field(default_factory=dict)


@dataclass(frozen=True)
class Merged:
    """What an ingest has to publish, and what this machine is to remember of its sources."""

    update: Update
    ledger: Ledger
    sighting: inventory.Sighting


def store(workspace: Workspace, update: Update) -> None:
    """Keep the version, without making it current."""
    version, size = update.version, sum(file.stat().st_size for file in update.files.values())
    if update.files:
        with locked(workspace.lock("data")):
            for (name, md5), file in update.files.items():
                objects.add(workspace, version.dataset, name, md5, file)
            objects.track(workspace, version.dataset)
        versions.record(
            workspace, version, size, [md5 for name, md5 in update.files if name == manifests.SEGMENTS]
        )


def publish(workspace: Workspace, update: Update, known: Ledger) -> None:
    store(workspace, update)
    ledger.save(workspace, update.version.dataset, known)
    versions.make_current(workspace, update.version)
    # The outputs of 0.1.0's stages. Its versions have folders of their own.
    shutil.rmtree(workspace.dataset(update.version.dataset) / "content", ignore_errors=True)
    for file in workspace.dataset(update.version.dataset).glob("*.json"):
        file.unlink()

"""Whether each champion still loads.

Loading imports torch, which takes longer than a whole quiet night. So each load that succeeds is remembered by a
digest of the model's files and of all that is installed, and is tried again only when either has changed.
"""

import hashlib
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from footfall.config.workspace import Workspace
from footfall.registry import history
from footfall.registry.client import ModelVersion, Registry
from footfall.system.errors import BrokenModel, FootfallError


def remember(workspace: Workspace, files: Mapping[str, bytes]) -> None:
    (marker := _marker(workspace, files)).parent.mkdir(exist_ok=True)
    marker.touch()


def fault(registry: Registry, entry: ModelVersion) -> str | None:
    """Why a version does not load, if it does not."""
    if _marker(registry.workspace, registry.files(entry)).exists():
        return None
    from footfall.registry import packaging

    try:
        packaging.load(registry, entry.name, entry.version)
    except BrokenModel as error:
        return str(error)
    return None


def problem(registry: Registry, name: str) -> str | None:
    """What is wrong with a champion or its history, and what to do. Other tools' models are not judged."""
    try:
        past = history.read(registry, name)
    except FootfallError as error:
        return str(error)
    if not (champion := past.champion()):
        return None
    entry = registry.version(name, champion)
    if not entry.provenance and all(event.action == "adopted" for event in past.events):
        return None
    if not (sentence := fault(registry, entry)):
        return None
    earlier = next((version for version in past.predecessors() if registry.has(name, version)), None)
    if earlier and not fault(registry, registry.version(name, earlier)):
        return f"{sentence} To go back to v{earlier}, run `footfall rollback {name}`."
    made = entry.provenance
    job = f"{made.model} --dataset {made.dataset}" if made else "MODEL --dataset NAME"
    return f"{sentence} To train a replacement, run `footfall run {job} --force` with your settings."


def _marker(workspace: Workspace, files: Mapping[str, bytes]) -> Path:
    digest = hashlib.sha256(_installation())
    for path, content in files.items():
        digest.update(path.encode() + hashlib.sha256(content).digest())
    return workspace.state / "loaded" / digest.hexdigest()[:32]


@cache
def _installation() -> bytes:
    """Python, the name and version of every library, and Footfall's own code."""
    libraries = {record.name for folder in sys.path for record in Path(folder).glob("*.dist-info")}
    digest = hashlib.sha256(repr([sys.version, sorted(libraries)]).encode())
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.digest()

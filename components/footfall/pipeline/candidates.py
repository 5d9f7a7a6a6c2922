"""What the steps of a job hand to each other."""

from dataclasses import dataclass
from pathlib import Path

from footfall.registry.provenance import Provenance, Recipe


@dataclass(frozen=True)
class Candidate:
    """A model that waits in `folder` to be evaluated and registered."""

    folder: Path
    recipe: Recipe | None  # None for weights that were trained elsewhere
    summary: str  # how its training went


@dataclass(frozen=True)
class Evaluation:
    provenance: Provenance
    results: str  # markdown
    pictures: dict[str, bytes]

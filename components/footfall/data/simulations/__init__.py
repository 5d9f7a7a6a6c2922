"""Small simulated datasets, for the demo and the tests. They never stand in for real data.

Each module has `write(folder: Path, seed: int = 0) -> Source`, which writes files of a real format.
"""

from importlib import import_module
from pathlib import Path

from footfall.config.source import Source
from footfall.plugins import discovery


def write(simulation: str, folder: Path, seed: int = 0) -> Source:
    source: Source = import_module(discovery.submodules("data.simulations")[simulation]).write(folder, seed)
    return source

"""Data for tests: real where it is at hand, simulated otherwise."""

import os
import tempfile
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from footfall import plugins
from footfall.data import reading
from footfall.data.kinds.tracks.assembly import assemble
from footfall.data.source import Asked, Source
from footfall.workspace import Workspace

REAL = Path(os.environ.get("FOOTFALL_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))
SCRATCH = tempfile.TemporaryDirectory()


def real(path):
    if not (REAL / path).exists():
        pytest.skip(f"the public file {path} is not under FOOTFALL_TEST_DATA")
    return REAL / path


def read_with_notes(format, *paths, **options):
    source = Source(format=format, paths=[str(path) for path in paths], **options)
    return reading.read(Workspace(Path(SCRATCH.name)), source, Path(SCRATCH.name))


def read(format, *paths, **options):
    return read_with_notes(format, *paths, **options)[0]


def asked(format, *paths, **options):
    source = Asked(format=format, paths=[str(path) for path in paths], **options)
    return reading.read_question(Workspace(Path(SCRATCH.name)), source, Path(SCRATCH.name))


@cache
def simulation(name):
    """Its source, and the folder of its files."""
    return plugins.load("simulations", name, "simulation").write(folder := Path(SCRATCH.name, name)), folder


@cache
def simulated(name):
    return reading.read(Workspace(Path(SCRATCH.name)), simulation(name)[0], Path(SCRATCH.name))[0]


@cache
def ethucy():
    return read("ethucy", real("pedestrians/ethucy"))


def tracks(uneven=False, source=None, **recordings):
    """Each recording is rows of (agent, time, x, y)."""
    tables = {
        name: pd.DataFrame(rows, columns=["agent", "time", "x", "y"]) for name, rows in recordings.items()
    }
    return assemble(tables, Source(format="test", paths=["."], **(source or {})), uneven=uneven)


def walk(agent, steps, start=0.0, speed=1.0, y=0.0, step=0.4):
    return [(agent, start + n * step, speed * n * step, y) for n in range(steps)]


def failures(data):
    """The checks of its contract that the data fails."""
    from importlib import import_module

    from footfall.data import contracts

    suites = import_module(f"footfall.data.kinds.{data.kind}.contract").suites(data)
    return [finding for finding in contracts.run(suites) if not finding.passed]

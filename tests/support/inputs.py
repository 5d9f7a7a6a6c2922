"""Data for tests: real where it is at hand, simulated otherwise."""

import os
import tempfile
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from footfall.config.source import InferenceSource, Source
from footfall.config.workspace import Workspace
from footfall.data import reading, segments, simulations
from footfall.data.kinds.tracks.assembly import assemble_tracks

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
    source = InferenceSource(format=format, paths=[str(path) for path in paths], **options)
    return reading.read_question(Workspace(Path(SCRATCH.name)), source, Path(SCRATCH.name))


@cache
def simulation(name):
    """Its source, and the folder of its files."""
    return simulations.write(name, folder := Path(SCRATCH.name, name)), folder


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
    return assemble_tracks(
        tables, Source(format="test", paths=["."], **(source or {})), uneven=uneven, screen=False
    )


def walk(agent, steps, start=0.0, speed=1.0, y=0.0, step=0.4):
    return [(agent, start + n * step, speed * n * step, y) for n in range(steps)]


def failures(data):
    """The checks of its contract that the data fails."""
    from footfall.data.validation import expectations

    with tempfile.TemporaryDirectory() as folder:
        findings = expectations.Validator(Path(folder, "suite.json")).validate(
            data, segments.label_counts(data.segments).index
        )
    return [finding for finding in findings if not finding.passed]

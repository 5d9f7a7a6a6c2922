"""A year of days in the store: the cost of one more, and of the disk. The nights between run in this process."""

import itertools
import time

import pytest

from _exports import write_day
from _stack import command, new_workspace
from _timing import race, report
from support.stores import Site


def live(workspace, days):
    """A dataset that has taken in these days one by one. Their files all stay in its folder."""
    with pytest.MonkeyPatch.context() as patch:
        site = Site(workspace, patch)
        for number in range(days):
            write_day(site.folder, number)
            site.night() if number else site.start()
    return site


def one_more_day(site, first):
    """The next files are written beforehand, and moved in."""
    ahead, numbers = site.workspace.root / "ahead", itertools.count(first)
    for number in range(first, first + 6):
        write_day(ahead, number)

    def take_in():
        (ahead / (name := f"day-{next(numbers):04d}.csv")).rename(site.folder / name)
        command(site.workspace, "data", "add", "hall")()

    return take_in


def disk(workspace):
    files = (file for folder in ("data", ".dvc/cache") for file in (workspace.root / folder).rglob("*"))
    return sum({file.stat().st_ino: file.stat().st_size for file in files if file.is_file()}.values())


with new_workspace() as nightly, new_workspace() as once:
    command(once, "data", "add", "hall", live(nightly, 30).folder, "--format", "tracks")()
    sizes = f"{disk(nightly) / 1e6:.1f} MB against {disk(once) / 1e6:.1f} MB"
    report(
        "disk after 30 nights without gc, against the last version alone",
        f"{disk(nightly) / disk(once):.3f}x",
        sizes,
    )

with new_workspace() as young, new_workspace() as old:
    year = live(old, 365)
    early, late = race(one_more_day(live(young, 3), 3), one_more_day(year, 365), rounds=5)
    report(
        "a day of 200,000 rows after 365 days, against after 3",
        f"{late / early:.2f}x",
        f"{late:.1f} s against {early:.1f} s",
    )
    began = time.perf_counter()
    command(old, "data", "add", "again", year.folder, "--format", "tracks")()
    again = time.perf_counter() - began
    report(
        "reading and validating all of them again, against that day", f"{again / late:.1f}x", f"{again:.0f} s"
    )

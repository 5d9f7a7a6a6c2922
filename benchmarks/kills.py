"""Kill ingest, forget and gc a hundred times, at seeded moments. Nothing accepted may be lost, and the next command
must work. Sources are deleted once they are in, so the store holds the only copy."""

import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil

from _stack import new_workspace
from _timing import report
from footfall.data.store import snapshots, versions
from support.commands import footfall, start
from support.stores import DAY, NEW_YEAR, day

KILLS = int(sys.argv[1]) if len(sys.argv) > 1 else 100
chance = random.Random(0)


def contents(workspace):
    """Each day's number of rows, and the sum of its x in millimetres."""
    snapshots.open_version.cache_clear()
    rows = snapshots.load(workspace, "hall", versions.current(workspace, "hall").address).table
    days = rows.groupby(((rows["time"] - NEW_YEAR) // DAY + 1).astype(int))
    return {number: fingerprint(own) for number, own in days}


def fingerprint(rows):
    return len(rows), round(1000 * rows["x"].sum())


def kill(workspace, arguments, usual_seconds):
    """At any moment, or else just after it has begun to write, since that takes a small part of its time."""
    folders = workspace.store("hall"), workspace.versions("hall")
    before, process = [folder.stat().st_mtime_ns for folder in folders], start(workspace, *arguments)
    command = psutil.Process(process.pid)
    if chance.random() < 0.3:
        time.sleep(chance.uniform(0, usual_seconds))
        family = command.children(recursive=True)
    else:
        family, listed = [], 0
        while process.poll() is None and before == [folder.stat().st_mtime_ns for folder in folders]:
            if time.monotonic() > listed + 0.1:
                family, listed = command.children(recursive=True), time.monotonic()
            time.sleep(0.0005)
        time.sleep(chance.expovariate(1 / (0.002 if arguments[0] == "gc" else 0.03)))
    for member in (*family[::-1], command):
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.communicate()
    return process.returncode < 0


with new_workspace() as workspace:
    (folder := workspace.root / "exports").mkdir()
    held, newest, killed = {number: day(number) for number in (1, 2, 3)}, 3, Counter()
    for number, rows in held.items():
        rows.to_csv(folder / f"{number}.csv", index=False)
    footfall(workspace, "data", "add", "hall", folder, "--format", "tracks")

    while killed.total() < KILLS:
        before, what = contents(workspace), chance.choice(["ingest", "ingest", "forget", "gc"])
        if what == "forget" and len(held) > 2:
            del held[number := chance.choice(list(held))]
            arguments, seconds = ("data", "forget", "hall", f"{number}.csv"), 1.2
        elif what == "gc" and len(versions.kept(workspace, "hall")) > 1:
            arguments, seconds = ("gc", "--yes", *["--replaced"] * chance.randrange(2)), 0.8
        else:
            what, arguments, seconds = "ingest", ("data", "add", "hall"), 3.3
            newest, number = newest + 1, chance.choice(list(held))
            held[newest], held[number] = day(newest, seed=newest % 5), held[number].eval("x = x + 0.5")
            for each in {newest, number}:
                held[each].to_csv(folder / f"{each}.csv", index=False)
        after = {number: fingerprint(rows) for number, rows in held.items()}

        killed[what] += kill(workspace, arguments, seconds)
        assert contents(workspace) in (before, after), (
            f"A kill of {what} left something between two versions."
        )
        footfall(workspace, *arguments)
        assert contents(workspace) == after, f"After a kill, {what} gave the wrong data."
        for file in folder.iterdir():
            file.unlink()

    footfall(workspace, "data", "add", "hall")
    footfall(workspace, "gc", "--yes")
    for record in versions.kept(workspace, "hall"):
        assert snapshots.load(workspace, "hall", record["address"]).hash() == record["hash"]
    status = subprocess.run(
        [sys.executable, "-m", "dvc", "status"], cwd=workspace.root, capture_output=True, text=True
    )
    assert "up to date" in status.stdout, status.stdout + status.stderr
    report("kills that lost nothing, after which the next command worked", killed.total(), str(dict(killed)))

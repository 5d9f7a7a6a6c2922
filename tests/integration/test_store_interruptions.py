"""Ingest, forget and gc are each stopped before every rename and every deletion that they make, one at a time."""

import itertools
import os
import shutil

import pytest

from footfall.config.workspace import Workspace
from footfall.data.store import snapshots, versions
from support.stores import day


class Stopped(BaseException):
    pass


def stopping_at(patch, root, number):
    """From that change under `root` on, none is made."""
    changes = itertools.count()

    def guarded(real):
        def change(*paths, **options):
            if (
                str(paths[-1]).startswith(str(root))
                and not str(paths[-1]).endswith((".draft", ".link"))
                and next(changes) >= number
            ):
                raise Stopped
            return real(*paths, **options)

        return change

    for name in ("replace", "rename", "unlink"):
        patch.setattr(os, name, guarded(getattr(os, name)))


@pytest.mark.parametrize(
    ("command", "before", "after"),
    [
        (lambda site: site.night(), [1, 2, 3], [1, 2, 3, 4]),
        (lambda site: site.forget("2.csv"), [1, 2, 3], [1, 3]),
        (lambda site: site.gc(), [1, 2, 3], [1, 2, 3]),
    ],
    ids=["ingest", "forget", "gc"],
)
def test_nothing_is_lost_and_the_command_can_be_repeated(site, monkeypatch, tmp_path, command, before, after):
    site.write("1.csv", day(1, 60))
    site.write("2.csv", day(2, 60))
    site.start()
    site.write("3.csv", day(3, 60))
    site.night()
    shutil.rmtree(site.folder)
    site.write("4.csv", day(4, 60))
    original = site.workspace.root

    def days():
        return sorted(map(int, site.table()["recording"].unique()))

    for number in itertools.count():
        site.workspace = Workspace(shutil.copytree(original, tmp_path / str(number)))
        try:
            with monkeypatch.context() as patch:
                stopping_at(patch, site.workspace.root, number)
                command(site)
            break
        except Stopped:
            assert days() in (before, after)
        command(site)
        site.gc()
        assert days() == after
        for record in versions.kept(site.workspace, "hall"):
            kept = snapshots.load(site.workspace, "hall", record["address"]).table["recording"]
            assert set(map(int, kept.unique())) <= set(after)
    assert number > 3

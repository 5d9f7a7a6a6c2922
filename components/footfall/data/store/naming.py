"""Which data a user means by a path, a glob or a name."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

import pandas as pd

from footfall.config.source import covers
from footfall.data.store.ledger import ALWAYS, Ledger, Stretch
from footfall.data.store.wording import some_of
from footfall.system.errors import UsageError


def stretches_named(name: str, label: str, segments: pd.DataFrame, known: Ledger) -> list[Stretch]:
    """`label` is the name taken as a path of params.yaml. What has been forgotten already is among them.

    The most exact meaning is taken, since what is forgotten cannot be had back.
    """
    files = {file: list(entry.gave.items()) for file, entry in known.entries.items()}
    subjects = dict(segments[["recording", "subject"]].drop_duplicates().to_numpy())
    for each in known.forgotten:
        subjects.setdefault(each.recording, each.subject)
        for file in each.files:
            files.setdefault(file, []).append((each.recording, each.span))
    stem = name.removesuffix(PurePosixPath(name).suffix)

    def of_files(meant: Iterable[str]) -> list[Stretch]:
        return [stretch for file in meant for stretch in files[file]]

    def whole(recordings: Iterable[str]) -> list[Stretch]:
        return [(recording, ALWAYS) for recording in recordings]

    if any(mark in name for mark in "*?[") and not {name, label} & files.keys():
        unattributed = subjects.keys() - {recording for recording, _ in of_files(files)}
        matching = (file for file in files if covers(label, file) or fnmatchcase(f"/{file}", f"*/{name}"))
        return of_files(matching) + whole(own for own in unattributed if fnmatchcase(own, stem))
    if at_path := of_files(file for file in files if covers(label, file)):
        return at_path
    if named := whole(own for own, subject in subjects.items() if name in (own, subject)):
        return named
    if len(ending_so := [file for file in files if file.endswith(f"/{name}")]) > 1:
        raise UsageError(f"{name} could be any of {some_of(ending_so)}. Give more of its path.")
    # Files that were read together with others, or by 0.1.0, are known only by their recordings' names.
    of_plain_files = {
        own for file, entry in known.entries.items() if entry.files == [file] for own in entry.gave
    }
    by_name = (own for own in subjects.keys() - of_plain_files if _is_of(own, name) or _is_of(own, stem))
    return of_files(ending_so) or whole(by_name)


def _is_of(recording: str, path: str) -> bool:
    """The file exports/monday gives the recording `monday`, or several such as `monday/camera 2`."""
    parts = recording.split("/")
    return any(f"/{path}".endswith("/" + "/".join(parts[:end])) for end in range(1, len(parts) + 1))

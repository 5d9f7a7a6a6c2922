"""Which data a user means by a path, a glob or a name."""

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
    # The others were read together with other files, or by 0.1.0. They are known only by their own names.
    of_plain_files = {
        own for file, entry in known.entries.items() if entry.files == [file] for own in entry.gave
    }
    stem = name.removesuffix(PurePosixPath(name).suffix)

    is_glob = any(mark in name for mark in "*?[") and not {name, label} & files.keys()
    meant = [
        file for file in files if covers(label, file) or (is_glob and fnmatchcase(f"/{file}", f"*/{name}"))
    ]
    if is_glob:
        unattributed = subjects.keys() - {own for stretches in files.values() for own, _ in stretches}
        recordings = [own for own in unattributed if fnmatchcase(own, stem)]
    else:
        recordings = [] if meant else [own for own, subject in subjects.items() if name in (own, subject)]
        if (
            not meant
            and not recordings
            and len(meant := [file for file in files if file.endswith(f"/{name}")]) > 1
        ):
            raise UsageError(f"{name} could be any of {some_of(meant)}. Give more of its path.")
        if not recordings and not any(files[file] for file in meant):
            recordings = [
                own for own in subjects.keys() - of_plain_files if _is_of(own, name) or _is_of(own, stem)
            ]
    return [*(each for file in meant for each in files[file]), *((own, ALWAYS) for own in sorted(recordings))]


def _is_of(recording: str, path: str) -> bool:
    """The file exports/monday gives the recording `monday`, or several such as `monday/camera 2`."""
    parts = recording.split("/")
    return any(f"/{path}".endswith("/" + "/".join(parts[:end])) for end in range(1, len(parts) + 1))

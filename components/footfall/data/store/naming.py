"""Which recordings a user means by a path, a glob or a name."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath

import pandas as pd

from footfall.config.source import covers
from footfall.data.store.ledger import Ledger
from footfall.data.store.wording import some_of
from footfall.system.errors import UsageError


def recordings_named(name: str, label: str, segments: pd.DataFrame, known: Ledger) -> set[str]:
    """`label` is the name taken as a path of params.yaml. Forgotten recordings are among them.

    The most exact meaning is taken, since what is forgotten cannot be had back.
    """
    files = {file: set(entry.recordings) for file, entry in known.entries.items()}
    subjects = dict(segments[["recording", "subject"]].drop_duplicates().to_numpy())
    for each in known.forgotten:
        subjects.setdefault(each.recording, each.subject)
        for file in each.files:
            files.setdefault(file, set()).add(each.recording)
    # The others were read together with other files, or by 0.1.0. They are known only by their own names.
    from_plain_files = {
        own for file, entry in known.entries.items() if entry.files == [file] for own in files[file]
    }
    stem = name.removesuffix(PurePosixPath(name).suffix)
    by_name = {own for own in subjects.keys() - from_plain_files if _is_of(own, name) or _is_of(own, stem)}

    is_glob = any(mark in name for mark in "*?[") and not {name, label} & files.keys()
    at_path = [
        file for file in files if covers(label, file) or (is_glob and fnmatchcase(f"/{file}", f"*/{name}"))
    ]
    ending_so = [file for file in files if file.endswith(f"/{name}")]
    if is_glob:
        unattributed = subjects.keys() - set().union(*files.values())
        return set().union(
            *map(files.__getitem__, at_path), (own for own in unattributed if fnmatchcase(own, stem))
        )
    if not at_path and (exact := {own for own, subject in subjects.items() if name in (own, subject)}):
        return exact
    if not at_path and len(ending_so) > 1:
        raise UsageError(f"{name} could be any of {some_of(ending_so)}. Give more of its path.")
    return set().union(*map(files.__getitem__, at_path or ending_so)) or by_name


def _is_of(recording: str, path: str) -> bool:
    """The file exports/monday gives the recording `monday`, or several such as `monday/camera 2`."""
    parts = recording.split("/")
    return any(f"/{path}".endswith("/" + "/".join(parts[:end])) for end in range(1, len(parts) + 1))

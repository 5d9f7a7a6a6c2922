"""Putting a version together from stored parts and drafts."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from footfall.data import segments
from footfall.data.store import drafts, dvc_internals, manifests
from footfall.data.store.drafts import Draft
from footfall.data.store.manifests import Manifest, Part
from footfall.data.store.publishing import Update
from footfall.data.store.snapshots import Snapshot
from footfall.data.store.versions import Version
from footfall.system.errors import DataError

MAX_SEGMENTS = 5_000_000


def compose(
    like: Version,
    facts: Mapping[str, Any],
    parts: Sequence[Part],
    new: Sequence[Draft],
    table: pd.DataFrame,
    scratch: Path,
) -> Update:
    """A version `like` the one given. `table` has the segments of all the `parts`, some of which are `new`."""
    if len(table) > MAX_SEGMENTS:
        raise DataError(
            f"{like.dataset} would hold {len(table):,} time blocks, recordings or pictures, and a dataset may hold "
            f"{MAX_SEGMENTS:,}. Forget some with `footfall data forget`, or begin another dataset."
        )
    groups, now = table["group"].nunique(), datetime.now(UTC)
    about = {
        "hash": segments.hash_of(like.kind, facts, table, groups),
        "rows": int(table["rows"].sum()),
        "groups": groups,
    }
    manifest = Manifest(
        format=manifests.FORMAT, kind=like.kind, facts=dict(facts), parts=list(parts), **about
    )
    (draft := scratch / manifests.NAME).write_text(manifest.model_dump_json(exclude_defaults=True))
    file = draft.replace(scratch / (address := dvc_internals.md5(draft)))
    files = {(name, md5): each.folder / name for each in new for name, md5 in each.part.files.items()}
    arrivals = {each.part.id: now for each in new} | like.arrivals
    version = like.model_copy(update={"address": address, "added": now, "arrivals": arrivals, **about})
    return Update(version, files | {(manifests.NAME, address): file})


def remaining(stored: Snapshot, live: pd.DataFrame) -> list[Part]:
    """The parts that hold these of a version's segments, each without its others."""
    replaced = stored.segments.drop(live.index).groupby("part")["place"].agg(list)
    return [
        part.model_copy(update={"without": sorted([*part.without, *replaced.get(number, ())])})
        for number in sorted(live["part"].unique())
        for part in [stored.manifest.parts[number]]
    ]


def rewritten(stored: Snapshot, wanted: pd.DataFrame, scratch: Path) -> list[Draft]:
    """These segments of a version, as parts of their own."""
    pieces = drafts.cut(stored.load(wanted), wanted) if len(wanted) else ()
    return [drafts.write(data, own, scratch) for data, own in pieces]

"""What a dataset was understood to hold."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from footfall.system.records import Record

if TYPE_CHECKING:
    import pandas as pd

PAUSE = 600.0  # seconds. A longer time with nobody in view is not counted as recorded.


class Summary(Record):
    """A field that its kind does not have is None."""

    seconds: float
    recordings: int
    splits: dict[str, int]  # the rows of each
    first: datetime | None = None  # where the data has dates
    last: datetime | None = None
    tracks: int | None = None
    people: int | None = None
    labels: list[str] | None = None
    channels: list[str] | None = None
    unit: str | None = None  # of the source files. The store has metres and g.
    rate: float | None = None  # stored rows a second
    extent: tuple[float, float, float, float] | None = None  # left, right, bottom and top, in metres


def summarise(table: pd.DataFrame, kind: str, facts: Mapping[str, Any], units: set[str]) -> Summary:
    """Of a table of segments. `units` are those that its files were read in."""
    import numpy as np

    from footfall.data import segments

    rate = facts.get("rate") or (1 / facts["step"] if "step" in facts else None)
    recording, names = table["recording"].factorize()
    order = np.lexsort([table["start"], recording])
    start, end = table["start"].to_numpy()[order], table["end"].to_numpy()[order]
    between = np.where(np.diff(recording[order]) == 0, start[1:] - end[:-1], np.inf)
    seconds = (end - start).sum() + between[between <= PAUSE].sum() + (len(names) / rate if rate else 0)
    fields: dict[str, Any] = {"seconds": round(seconds, 3), "recordings": len(names), "rate": rate}
    fields["splits"] = table.groupby("split")["rows"].sum().to_dict()
    if table["date"].notna().any():
        fields["first"] = datetime.fromtimestamp(table["date"].min(), UTC)
        fields["last"] = datetime.fromtimestamp((table["date"] + table["end"] - table["start"]).max(), UTC)
    if kind != "tracks":
        fields["labels"] = sorted(segments.label_counts(table).index)
    elif len(table):
        fields["tracks"] = table["tracks"].sum()
        fields["extent"] = (
            table["left"].min(),
            table["right"].max(),
            table["bottom"].min(),
            table["top"].max(),
        )
    if kind == "signals":
        fields |= {"people": table["subject"].nunique(), "channels": facts["channels"]}
    stored = {"tracks": "m", "signals": "g"}.get(kind)
    return Summary(**fields, unit=", ".join(sorted(units - {""})) or stored)

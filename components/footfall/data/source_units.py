"""How a recording was written, so that answers about it can be written the same way."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Literal

import numpy as np
import pandas as pd

from footfall.data.kinds.tracks.units import project

TIMES = ("time", "start", "end")


@dataclass(frozen=True)
class SourceUnits:
    a_second: float = 1  # of its clock, such as 25 frames or 1000 milliseconds
    stamps: Literal["dates", "hours"] | None = None  # where times are written as on a calendar or a watch
    zone: tzinfo | None = None
    to_metres: np.ndarray = field(default_factory=lambda: np.eye(3))  # from its (x, y, 1)

    def key(self) -> Hashable:
        return self.a_second, self.stamps, str(self.zone), self.to_metres.tobytes()

    def times(self, seconds: pd.Series) -> pd.Series:
        if not self.stamps:
            counted = (seconds * self.a_second).round(max(0, int(6 - np.log10(self.a_second))))
            return counted.astype(np.int64) if self.a_second != 1 and (counted % 1 == 0).all() else counted
        moments = pd.to_datetime((seconds * 1e6).round().astype(np.int64), unit="us", utc=True)
        moments = moments.dt.tz_convert(self.zone)
        return moments if self.stamps == "dates" else moments.dt.strftime("%H:%M:%S.%f")

    def to_source_units(self, rows: pd.DataFrame) -> pd.DataFrame:
        own = {column: self.times(rows[column]) for column in rows.filter(TIMES)}
        if {"id", "x", "y"} <= set(rows):
            own["x"], own["y"] = (
                project(rows[["x", "y"]].to_numpy(), np.linalg.inv(self.to_metres)).round(6).T
            )
        return rows.assign(**own)


def to_source_units(table: pd.DataFrame, units: Mapping[str, SourceUnits]) -> pd.DataFrame:
    """From seconds and metres to each recording's own clock and unit. Ids that were numbers are so again."""
    if not units or "recording" not in table or table.empty:
        return table
    recording, names = pd.factorize(table["recording"])
    own = [units.get(name, SourceUnits()) for name in names]
    speaker = {each.key(): number for number, each in enumerate(own)}  # for all who were written alike
    alike = table.groupby(np.array([speaker[each.key()] for each in own])[recording])
    table = pd.concat(own[number].to_source_units(rows) for number, rows in alike).sort_index()
    if "id" in table:
        ids = table["id"].astype(str)
        table["id"] = ids.astype(np.int64) if ids.str.fullmatch(r"0|-?[1-9][0-9]{0,14}").all() else ids
    return table

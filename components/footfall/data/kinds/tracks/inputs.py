"""Tracks as a stored model is given them: a table of id, time (seconds), x and y (metres)."""

import numpy as np
import pandas as pd

from footfall.data.kinds.tracks import contract, motion
from footfall.data.kinds.tracks.data import SPRINT
from footfall.data.kinds.tracks.ordering import in_order
from footfall.data.kinds.tracks.resampling import gaps, native_steps
from footfall.data.validation.checks import Limits, require
from footfall.system.errors import DataError

UNITS = "seconds and metres"
LATEST = 1e11  # seconds: the year 5138. Epoch milliseconds passed it in 1973.
FARTHEST = 1e8  # metres
LONGEST_JUMP = 100.0  # metres in one step
MAX_IN_VIEW = 2000
FEW_PEOPLE = 5  # Fewer than these may well all be running, or all be standing close together.
LABELS: dict[str, set[object]] = {
    "team": {"home", "away", "none"},
    "role": {"player", "keeper", "ball"},
    "planned": {True, False},
}


def validate_input(table: pd.DataFrame) -> pd.DataFrame:
    """The rows in canonical order and columns, each with its `row` in `table`."""
    if missing := [column for column in ("id", "time", "x", "y") if column not in table]:
        raise DataError(f"Tracks need the columns id, time, x and y. Missing: {', '.join(missing)}.")
    values = {
        name: pd.to_numeric(table[name], errors="coerce").to_numpy(float) for name in ("time", "x", "y")
    }
    keys = {"recording": table.get("recording", pd.Series("", table.index)), "agent": table["id"]}
    if (
        table.empty
        or not np.isfinite(list(values.values())).all()
        or any(key.hasnans for key in keys.values())
    ):
        raise DataError("Tracks need at least one row, and an id and finite time, x and y in each.")
    if (time := abs(values["time"]).max()) > LATEST:
        raise DataError(f"The time {time:.3g} looks like milliseconds or nanoseconds. A model takes {UNITS}.")
    if (far := max(abs(values[axis]).max() for axis in "xy")) > FARTHEST:
        raise DataError(f"The position {far:.3g} is not on Earth. A model takes {UNITS}.")
    for column, known in LABELS.items():
        if column in table and (unknown := set(table[column].dropna().unique()) - known):
            raise DataError(
                f"The column {column} takes {', '.join(sorted(map(str, known)))}, not {unknown.pop()!r}."
            )
    names = {name: _as_text(key) for name, key in keys.items()}
    labels = {name: table[name].array for name in LABELS if name in table}
    rows = in_order(pd.DataFrame(names | values | labels | {"filled": False, "row": np.arange(len(table))}))
    if (gaps(rows) == 0).any():
        raise DataError("An id has two rows at one time. Keep one, or tell them apart by `recording`.")
    return rows


def check_clock(rows: pd.DataFrame, longest_step: float, limits: Limits) -> None:
    """Refuse rows whose times are in a smaller unit than seconds. This comes before any resampling."""
    steps = native_steps(rows, gaps(rows))
    if (steps > longest_step).any():
        raise DataError(
            f"An id's rows are usually {steps.max():g} s apart{_in(steps.idxmax())}, and the model needs them at most "
            f"{longest_step:.3g} s apart. The times look like milliseconds or frames. It takes {UNITS}."
        )
    if len(rows) and (figures := motion.statistics(rows, motion.speeds(rows))):
        require(figures, [contract.NOT_TOO_SLOW], limits, UNITS)


def check_motion(regular: pd.DataFrame, step: float, limits: Limits) -> None:
    """The contract of tracks, on resampled rows, as far as a question's few rows can show it."""
    if "role" in regular:
        regular = regular[regular["role"] != "ball"]
    if regular.empty or not (figures := motion.statistics(regular, speed := motion.speeds(regular))):
        return
    if (pace := figures["pace"].max()) > max(SPRINT, limits.get("median_speed", (0, 0))[1]):
        raise DataError(f"These tracks move at {pace:.3g} m/s. Check their unit: a model takes {UNITS}.")
    if speed[row := np.nanargmax(speed)] * step > LONGEST_JUMP:
        recording, agent = regular[["recording", "agent"]].iloc[row]
        raise DataError(
            f"The id {agent} jumps {speed[row] * step:,.0f} m in one step{_in(recording)}. "
            "Leave out the rows in which the tracker had no position."
        )
    if "team" in regular or "role" in regular:  # Players run, and broadcast tracking lets them glide.
        return
    telling = (figures["movers"] >= FEW_PEOPLE) & (figures["moves"] >= contract.FEW)
    agents = np.bincount(regular["recording"].cat.codes[np.isnan(speed)])
    crowded = agents[regular["recording"].cat.codes.to_numpy()[figures["fastest_row"]]] >= FEW_PEOPLE
    figures["median_speed"] *= telling
    figures["too_fast"] *= figures["too_fast"] * figures["moves"] > FEW_PEOPLE
    figures["room"] = np.where(crowded & (figures["extent"] <= 1), figures["extent"], motion.ROOM)
    require(figures, [contract.NOT_TOO_FAST, contract.NOT_TOO_SMALL], limits, UNITS)


def check_crowd(in_view: int) -> None:
    if in_view > MAX_IN_VIEW:
        raise DataError(f"{in_view:,} ids are in view at once, and at most {MAX_IN_VIEW:,} may be.")


def _in(recording: str) -> str:
    return f" in {recording}" if recording else ""


def _as_text(column: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(column)
    return pd.Categorical(values.astype(str)).take(codes)

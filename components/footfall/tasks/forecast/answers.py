"""Forecasts in the user's terms: a table of tracks in, a table of tracks out."""

import numpy as np
import pandas as pd
import torch

from footfall.data.kinds.tracks.assembly import ordered
from footfall.data.kinds.tracks.data import Tracks, continues
from footfall.data.kinds.tracks.resampling import resample
from footfall.errors import DataError
from footfall.tasks import Predict, Tensors
from footfall.tasks.forecast.windows import Windows

LABELS = {"team": {"home", "away", "none"}, "role": {"player", "keeper", "ball"}}


def onward(
    table: pd.DataFrame, predict: Predict, step: float, observed: int, horizon: int, samples: int
) -> pd.DataFrame:
    """Rows of id, time (seconds), x and y (metres), onward from the end of each `recording`.

    Rows that are `planned` lie after that end, and say where an agent will go.
    With `samples`, that many alternatives follow the best prediction, told apart by a `sample` column.
    """
    rows = _checked(table)
    tracks = Tracks(resample(rows[~rows["planned"]].reset_index(drop=True), step), step)
    windows = Windows(tracks, observed, horizon, tracks.tick <= 0).select(tracks.tick == 0)
    everyone, ahead = np.arange(len(windows)), step * np.arange(1, horizon + 1)
    now, (inputs, _) = windows.describe(everyone), windows.batch(everyone)
    origin = windows.origins(everyone)[inputs["scene"].numpy(), None]
    plans = _plans(rows[rows["planned"]], now, ahead, origin)
    outputs = predict(inputs | plans | ({} if samples else {"brief": torch.tensor(True)}))
    paths = (
        torch.cat([outputs["best"][:, None], outputs["samples"][:, :samples]], 1)
        if samples
        else outputs["best"][:, None]
    )
    if plans:
        paths = torch.where(plans["given"][:, None, None, None], plans["planned"][:, None], paths)
    xy = paths.double().numpy() + origin[:, None]
    agent, sample, later = np.indices(xy.shape[:3]).reshape(3, -1)
    return (
        table.filter(["recording", "id"])
        .iloc[now["row"].to_numpy()[agent]]
        .assign(**({"sample": sample} if samples else {}))
        .assign(
            time=(now["end"].to_numpy()[agent] + ahead[later]).round(6),
            x=xy[..., 0].ravel(),
            y=xy[..., 1].ravel(),
        )
        .reset_index(drop=True)
    )


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    """Sorted rows, with `time` counted from the `end` of their recording, and their `row` in `table`."""
    if missing := [column for column in ("id", "time", "x", "y") if column not in table]:
        raise DataError(f"Tracks need the columns id, time, x and y. Missing: {', '.join(missing)}.")
    values = table[["time", "x", "y"]].apply(pd.to_numeric, errors="coerce").astype(float)
    keys = pd.DataFrame({"recording": table.get("recording", ""), "agent": table["id"]})
    if table.empty or not np.isfinite(values.to_numpy()).all() or keys.isna().any(axis=None):
        raise DataError("Tracks need at least one row, and an id and finite time, x and y in each.")
    for column, known in (LABELS | {"planned": {True, False}}).items():
        if column in table and (unknown := set(table[column].dropna()) - known):
            raise DataError(f"The column {column} takes {sorted(known)}, not {unknown.pop()!r}.")
    rows = pd.concat([keys, values, table.filter(LABELS)], axis=1).assign(row=np.arange(len(table)))
    rows["planned"] = table["planned"].isin([True]) if "planned" in table else False
    rows["end"] = (
        rows["time"].mask(rows["planned"]).groupby(rows["recording"], observed=True).transform("max")
    )
    rows = ordered(rows.assign(time=rows["time"] - rows["end"]))
    if (continues(rows) & (rows["time"].diff() == 0)).any():
        raise DataError("An id has two rows at one time. Keep one, or tell them apart by `recording`.")
    if not (rows["time"][rows["planned"]] > 0).all():
        raise DataError("Planned rows must come after the last observed one.")
    return rows


def _plans(planned: pd.DataFrame, now: pd.DataFrame, ahead: np.ndarray, origin: np.ndarray) -> Tensors:
    """A plan runs straight from where an agent is through its planned rows, and stays at the last."""
    if planned.empty:
        return {}
    paths, given = np.zeros((len(now), len(ahead), 2)), np.zeros(len(now), bool)
    for (recording, agent), stops in planned.groupby(["recording", "agent"], observed=True):
        if not (who := (now["recording"] == recording) & (now["agent"] == agent)).any():
            raise DataError(f"{agent} has planned rows, but is not in view at the end of the observed ones.")
        stops = pd.concat([now[who], stops])
        paths[who] = np.stack([np.interp(ahead, stops["time"], stops[axis]) for axis in "xy"], axis=1)
        given[who] = True
    return {
        "given": torch.from_numpy(given),
        "planned": torch.from_numpy((paths - origin) * given[:, None, None]).float(),
    }

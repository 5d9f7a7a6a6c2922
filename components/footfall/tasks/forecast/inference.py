"""Forecasts in the user's terms: a table of tracks in, a table of tracks out."""

import numpy as np
import pandas as pd
import torch

from footfall.data.kinds.tracks.data import Tracks
from footfall.data.kinds.tracks.inputs import (
    MAX_IN_VIEW,
    check_clock,
    check_crowd,
    check_motion,
    validate_input,
)
from footfall.data.kinds.tracks.ordering import continues
from footfall.data.kinds.tracks.resampling import (
    LONGEST_BRIDGE,
    gaps,
    native_steps,
    recording_starts,
    resample,
)
from footfall.data.validation.checks import Limits
from footfall.system.errors import DataError
from footfall.tasks.base import Predict, Tensors, chunks
from footfall.tasks.forecast.examples import Windows


def forecast(
    table: pd.DataFrame,
    predict: Predict,
    step: float,
    observed: int,
    horizon: int,
    samples: int,
    limits: Limits,
) -> pd.DataFrame:
    """Rows of id, time (seconds), x and y (metres), onward from the end of each `recording`.

    Rows that are `planned` lie after that end, and say where an agent will go.
    With `samples`, that many alternatives follow the best prediction, told apart by a `sample` column.
    """
    rows = _from_the_end(validate_input(table))
    past, lookback = rows[~rows["planned"]], (observed + 3) * step + 2 * LONGEST_BRIDGE
    check_clock(past, lookback, limits)
    _check_end(past)
    tracks = Tracks(resample(past[past["time"] >= -lookback].reset_index(drop=True), step), step)
    check_motion(tracks.table, step, limits)
    windows = Windows(tracks, observed, horizon, tracks.tick <= 0).select(tracks.tick == 0)
    check_crowd(windows.size.max())
    everyone, ahead = np.arange(len(windows)), step * np.arange(1, horizon + 1)
    now, planned, parts = windows.describe(everyone), rows[rows["planned"]], []
    for indices in chunks(windows, max(1, min(128, (MAX_IN_VIEW // windows.size.max()) ** 2))):
        inputs, _ = windows.batch(indices)
        origin = windows.origins(indices)[inputs["scene"].numpy(), None]
        plans = _plans(planned, windows.describe(indices), ahead, origin) if len(planned) else {}
        outputs = predict(inputs | plans | ({} if samples else {"brief": torch.tensor(True)}))
        paths = torch.cat(
            [outputs["best"][:, None], *([outputs["samples"][:, :samples]] if samples else [])], 1
        )
        if plans:
            paths = torch.where(plans["given"][:, None, None, None], plans["planned"][:, None], paths)
        parts.append(paths.double().numpy() + origin[:, None])
    xy = np.concatenate(parts)
    agent, sample, later = np.indices(xy.shape[:3]).reshape(3, -1)
    row = now["row"].to_numpy()[agent]
    return pd.DataFrame(
        {column: table[column].array[row] for column in ("recording", "id") if column in table}
        | ({"sample": sample} if samples else {})
        | {
            "time": (now["end"].to_numpy()[agent] + ahead[later]).round(6),
            "x": xy[..., 0].ravel(),
            "y": xy[..., 1].ravel(),
        }
    )


def _check_end(rows: pd.DataFrame) -> None:
    """Whoever has no row at the end has left. So a row that is dated too late would silently remove all others."""
    time, last = rows["time"].to_numpy(), ~np.roll(continues(rows), -1)
    starts, usual = recording_starts(rows), native_steps(rows, gaps(rows)).to_numpy()
    for start, end, step in zip(starts, [*starts[1:], len(rows)], usual, strict=True):
        times, ends = time[start:end], time[start:end][last[start:end]]
        if not (left := ends[ends < -1.5 * step]).size:
            continue
        together, stayed = (left > left.max() - step).sum(), len(ends) - len(left)
        lone_instant = not ((left.max() + step < times) & (times < -step / 2)).any()
        if together >= (2 * stayed if lone_instant else 10 * stayed):
            late = rows.iloc[start + times.argmax()]
            raise DataError(
                f"The id {late['agent']} has a row at {late['end']:.15g} s, which is {-left.max():.3g} s "
                f"after {together} others all stop. Check its time. "
                "If they have really left, send only those who are in view."
            )


def _from_the_end(rows: pd.DataFrame) -> pd.DataFrame:
    """With `time` counted from the `end` of each recording, so that the last observation falls on a step."""
    planned = rows["planned"].isin([True]).to_numpy() if "planned" in rows else np.zeros(len(rows), bool)
    time, recording = rows["time"].to_numpy(), rows["recording"].cat.codes.to_numpy()
    end = np.fmax.reduceat(np.where(planned, np.nan, time), recording_starts(rows))[recording]
    if not (time > end)[planned].all():
        raise DataError("Planned rows must come after the last observed one.")
    return rows.assign(planned=planned, end=end, time=time - end)


def _plans(planned: pd.DataFrame, now: pd.DataFrame, ahead: np.ndarray, origin: np.ndarray) -> Tensors:
    """A plan runs straight from where an agent is through its planned rows, and stays at the last."""
    if (planned := planned[planned["recording"].isin(now["recording"])]).empty:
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

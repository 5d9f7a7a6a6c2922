"""Forecasts in the user's terms: a table of tracks in, a table of tracks out."""

import numpy as np
import pandas as pd
import torch

from footfall.data.kinds.tracks.data import SPRINT, Tracks
from footfall.data.kinds.tracks.given import checked
from footfall.data.kinds.tracks.resampling import LONGEST_BRIDGE, recording_starts, resample
from footfall.errors import DataError
from footfall.tasks import Predict, Tensors, chunks
from footfall.tasks.forecast.windows import KINDS, Windows

MOST_IN_VIEW = 2000


def onward(
    table: pd.DataFrame, predict: Predict, step: float, observed: int, horizon: int, samples: int
) -> pd.DataFrame:
    """Rows of id, time (seconds), x and y (metres), onward from the end of each `recording`.

    Rows that are `planned` lie after that end, and say where an agent will go.
    With `samples`, that many alternatives follow the best prediction, told apart by a `sample` column.
    """
    rows = _from_the_end(checked(table))
    past = rows[~rows["planned"] & (rows["time"] >= -(observed + 3) * step - 2 * LONGEST_BRIDGE)]
    tracks = Tracks(resample(past.reset_index(drop=True), step), step)
    windows = Windows(tracks, observed, horizon, tracks.tick <= 0).select(tracks.tick == 0)
    if windows.size.max() > MOST_IN_VIEW:
        raise DataError(
            f"{windows.size.max():,} ids are in view at once, and at most {MOST_IN_VIEW:,} may be."
        )
    everyone, ahead = np.arange(len(windows)), step * np.arange(1, horizon + 1)
    now, planned, found = windows.describe(everyone), rows[rows["planned"]], []
    for indices in chunks(windows, max(1, min(128, (MOST_IN_VIEW // windows.size.max()) ** 2))):
        inputs, _ = windows.batch(indices)
        _check_pace(inputs, step)
        origin = windows.origins(indices)[inputs["scene"].numpy(), None]
        plans = _plans(planned, windows.describe(indices), ahead, origin) if len(planned) else {}
        outputs = predict(inputs | plans | ({} if samples else {"brief": torch.tensor(True)}))
        paths = torch.cat(
            [outputs["best"][:, None], *([outputs["samples"][:, :samples]] if samples else [])], 1
        )
        if plans:
            paths = torch.where(plans["given"][:, None, None, None], plans["planned"][:, None], paths)
        found.append(paths.double().numpy() + origin[:, None])
    xy = np.concatenate(found)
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


def _check_pace(inputs: Tensors, step: float) -> None:
    steps = inputs["seen"].sum(1) - 1
    pace = (inputs["past"][:, -1] - inputs["past"][:, 0]).norm(dim=1) / (steps * step)
    if (usual := pace[(steps > 0) & (inputs["kind"] != KINDS.index("ball"))].median()) > SPRINT:
        raise DataError(
            f"These tracks move at {usual:.3g} m/s. Check their unit: a model takes seconds and metres."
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

"""Windows on tracks. An example is one moment of one recording, with everyone who is in view then."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from footfall.data.counting import spread
from footfall.data.kinds.tracks.data import Tracks
from footfall.tasks.base import Tensors

ORIGIN_GRID = 1000.0  # Map coordinates lose centimetres in float32, so whole kilometres are taken off.
KINDS = ("pedestrian", "ball", "home", "away", "home keeper", "away keeper")


class Windows:
    """Batches are packed: the agents of all their scenes lie along one axis, scene by scene.

    inputs   past [agents, observed, 2], metres; before an agent came into view, its first position
             seen [agents, observed]; scene [agents], counted from 0 within the batch
             kind [agents], an index into KINDS
    targets  future [agents, horizon, 2], metres; after an agent has left, its last position
             present [agents, horizon]; scored [agents], true for those in view throughout
    """

    def __init__(self, tracks: Tracks, observed: int, horizon: int, usable: NDArray[np.bool_]) -> None:
        """Only `usable` rows exist here, so no window reaches into another split. `select` comes next."""
        self.tracks, self.observed, self.horizon = tracks, observed, horizon
        row = np.arange(len(usable))
        starts = ~(tracks.follows & usable & np.roll(usable, 1))
        self.before = row - np.maximum.accumulate(np.where(starts, row, 0))
        self.after = np.minimum.accumulate(np.where(np.roll(starts, -1), row, len(row))[::-1])[::-1] - row
        self.measured = (~tracks.table["filled"] & tracks.table.get("live", True)).to_numpy()
        self.kind = _kinds(tracks.table)
        guesses = np.cumsum(~self.measured)
        whole_future = (self.after >= horizon) & (guesses[np.minimum(row + horizon, len(row) - 1)] == guesses)
        self.scored = usable & self.measured & (self.before >= observed - 1) & whole_future

        self.by_moment = row[usable][np.argsort(tracks.moment[usable], kind="stable")]
        self.start = np.flatnonzero(np.diff(tracks.moment[self.by_moment], prepend=-1))
        self.size = np.diff(self.start, append=len(self.by_moment))

    def select(self, wanted: NDArray[np.bool_]) -> "Windows":
        """Keep the moments in which at least one row is `wanted`."""
        keep = np.isin(self.tracks.moment[self.by_moment[self.start]], self.tracks.moment[wanted])
        self.start, self.size = self.start[keep], self.size[keep]
        return self

    def __len__(self) -> int:
        return len(self.start)

    def members(self, indices: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each agent of these windows: the table's row at the last observed step, and its scene."""
        scene, place = spread(self.size[indices])
        return self.by_moment[self.start[indices][scene] + place], scene

    def origins(self, indices: NDArray[np.int64]) -> NDArray[np.float64]:
        """[windows, 2]: what was taken off each window's positions. Zero for ordinary coordinates."""
        return np.trunc(self.tracks.xy[self.by_moment[self.start[indices]]] / ORIGIN_GRID) * ORIGIN_GRID

    def batch(self, indices: NDArray[np.int64]) -> tuple[Tensors, Tensors]:
        row, scene = self.members(indices)
        offset = np.arange(1 - self.observed, self.horizon + 1)
        reached = offset.clip(-self.before[row, None], self.after[row, None])
        rows = row[:, None] + reached
        xy = (self.tracks.xy[rows] - self.origins(indices)[scene, None]).astype(np.float32)
        known, now = reached == offset, self.observed
        inputs = {
            "past": xy[:, :now],
            "seen": known[:, :now],
            "scene": scene,
            "kind": self.kind[row].astype(np.int64),
        }
        targets = {
            "future": xy[:, now:],
            "present": known[:, now:] & self.measured[rows[:, now:]],
            "scored": self.scored[row],
        }
        return _tensors(inputs), _tensors(targets)

    def describe(self, indices: NDArray[np.int64]) -> pd.DataFrame:
        """The table's row for each agent of these windows, with the number of agents in view."""
        row, scene = self.members(indices)
        return self.tracks.table.iloc[row].assign(crowd=self.size[indices][scene]).reset_index(drop=True)


def _kinds(table: pd.DataFrame) -> NDArray[np.int8]:
    kind = np.zeros(len(table), np.int8)
    if "team" in table:
        kind[table["team"] == "home"], kind[table["team"] == "away"] = 2, 3
    if "role" in table:
        kind[(table["role"] == "keeper") & (kind > 0)] += 2
        kind[table["role"] == "ball"] = 1
    return kind


def _tensors(arrays: dict[str, np.ndarray]) -> Tensors:
    return {name: torch.from_numpy(np.ascontiguousarray(array)) for name, array in arrays.items()}

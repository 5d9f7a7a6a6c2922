"""Whole walks as examples, each with the crowd that it set out into."""

from functools import lru_cache

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from footfall.data.kinds.tracks.data import Tracks, ticks
from footfall.data.kinds.tracks.ordering import continues
from footfall.data.kinds.tracks.stationary_groups import stationary_groups
from footfall.data.polylines import resample_path
from footfall.tasks.base import Predict, Tensors, chunks
from footfall.tasks.route.floor import Floor

POINTS = 32  # along a path
RECENT = 4


def spans(table: pd.DataFrame) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first row of each agent in a sorted table, and the number of its rows."""
    first = np.flatnonzero(~continues(table))
    return first, np.diff(first, append=len(table))


class Crowds:
    """Who is in view at a moment, padded to [moments, people].

    people [.., 2] and step [.., 2], their last move; present; group, counted from 0 within the moment, or -1
    for those who move; and that group's sparsity
    """

    def __init__(self, tracks: Tracks, most_pairs: float = np.inf) -> None:
        self.tracks, self.standing = tracks, stationary_groups(tracks, most_pairs)
        self.order = np.argsort(tracks.moment, kind="stable")
        self.moments = tracks.moment[self.order]
        self.move = np.diff(tracks.xy, axis=0, prepend=0) * tracks.follows[:, None]
        self.group = self.standing["group"].groupby(tracks.moment).rank(method="dense").to_numpy(np.int64) - 1
        self.group -= (self.standing["group"] < 0).groupby(tracks.moment).transform("any").to_numpy()

    def moment_of(self, rows: pd.DataFrame) -> NDArray[np.int64]:
        """For rows of any time in these recordings; -1 outside the tracks' span."""
        tick, known = ticks(rows["time"].to_numpy(), self.tracks.step), self.tracks.tick
        recording = self.tracks.table["recording"].cat.categories.get_indexer(rows["recording"])
        moment = recording * (np.ptp(known) + 1) + tick - known.min()
        return np.where((known.min() <= tick) & (tick <= known.max()), moment, -1)

    def at(
        self, moments: NDArray[np.int64], without: NDArray[np.int64], floor: Floor
    ) -> tuple[Tensors, NDArray[np.int64]]:
        """The crowds, less the agents whose codes are `without`, and the table's row for each person."""
        first, last = (np.searchsorted(self.moments, moments, side) for side in ("left", "right"))
        place = first[:, None] + np.arange(max(1, (last - first).max()))
        row = self.order[place.clip(max=len(self.order) - 1)]
        present = (place < last[:, None]) & (
            self.tracks.table["agent"].cat.codes.to_numpy()[row] != without[:, None]
        )
        arrays = {
            "people": ((self.tracks.xy[row] - floor.corner) * present[..., None]).astype(np.float32),
            "step": (self.move[row] * present[..., None]).astype(np.float32),
            "present": present,
            "group": np.where(present, self.group[row], -1),
            "sparsity": (self.standing["sparsity"].to_numpy()[row] * present).astype(np.float32),
        }
        return {name: torch.from_numpy(value) for name, value in arrays.items()}, row


@lru_cache(maxsize=1)
def crowds_of(tracks: Tracks) -> Crowds:
    return Crowds(tracks)


class Walks:
    """`rows` are sorted, measured positions. The part of a walk that its destination is told from is `share` of them.

    inputs   start and goal, and the crowd
    targets  walked, seconds, exit (or -1), part, recent, elapsed; and counted [walks, people], those in the crowd
             who move and belong to these walks' split
    """

    def __init__(self, rows: pd.DataFrame, crowds: Crowds, floor: Floor, share: float = 0.5) -> None:
        first, count = spans(rows)
        xy = rows[["x", "y"]].to_numpy() - floor.corner
        time = rows["time"].to_numpy()
        last = first + count - 1
        self.crowds, self.floor, self.table = crowds, floor, rows.iloc[first].reset_index(drop=True)
        self.moment = crowds.moment_of(self.table)
        self.agent = crowds.tracks.table["agent"].cat.categories.get_indexer(self.table["agent"])
        self.ours = np.zeros(len(crowds.order), bool)
        self.ours[rows.index[rows.index < len(self.ours)]] = True

        along = np.linspace(0, 1, POINTS)
        walked = [resample_path(xy[start:end], POINTS) for start, end in zip(first, last + 1, strict=True)]
        middle = first + np.maximum(1, (count * share).astype(np.int64)) - 1
        by_row = first[:, None] + (middle - first)[:, None] * along
        part = (
            np.stack([np.interp(by_row, np.arange(len(xy)), axis) for axis in xy.T], axis=-1)
            if len(xy)
            else xy
        )
        known = {
            "walked": np.reshape(walked, (-1, POINTS, 2)),
            "seconds": time[last] - time[first],
            "part": part,
            "recent": xy[np.maximum(middle[:, None] - np.arange(RECENT), first[:, None])],
            "elapsed": np.stack([middle - first, (time[middle] - time[first]) / crowds.tracks.step], axis=1),
            "start": xy[first],
            "goal": xy[last],
        }
        self.known = {name: torch.tensor(value, dtype=torch.float32) for name, value in known.items()}
        self.known["exit"] = torch.from_numpy(floor.exit_at(xy[last] + floor.corner))

    def __len__(self) -> int:
        return len(self.table)

    def question(self, indices: NDArray[np.int64], *names: str) -> Tensors:
        """The crowd and these inputs, and no others that would give the answer away."""
        crowd, _ = self.crowds.at(self.moment[indices], self.agent[indices], self.floor)
        return crowd | {name: self.known[name][indices] for name in names}

    def batch(self, indices: NDArray[np.int64]) -> tuple[Tensors, Tensors]:
        inputs, row = self.crowds.at(self.moment[indices], self.agent[indices], self.floor)
        targets = {name: value[indices] for name, value in self.known.items()}
        counted = inputs["present"] & (inputs["group"] < 0) & torch.from_numpy(self.ours[row])
        inputs |= {name: targets.pop(name) for name in ("start", "goal")}
        return inputs, targets | {"counted": counted}


def predict_walks(walks: Walks, predict: Predict, *names: str) -> Tensors:
    parts = [predict(walks.question(indices, *names)) for indices in chunks(walks, 128)]
    return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}

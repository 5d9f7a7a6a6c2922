"""Routes, destinations, personalities, odd walks and standing groups, in the user's terms."""

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from footfall.data.kinds.tracks.data import Tracks
from footfall.data.kinds.tracks.inputs import check_clock, check_crowd, check_motion, validate_input
from footfall.data.kinds.tracks.resampling import resample
from footfall.data.validation.checks import Limits
from footfall.system.errors import DataError, UsageError
from footfall.tasks.base import Predict
from footfall.tasks.route.examples import POINTS, Crowds, Walks, predict_walks, spans
from footfall.tasks.route.floor import BODY, Floor

QUESTIONS = ("route", "destination", "personality", "abnormal", "groups")
ABNORMAL = 2.0  # the abnormality from which a walk is classed so
LONGEST_STEP = 10.0  # seconds between the rows of a walk
MAX_PAIRS = 5_000_000  # of people who stand together, summed over all moments


def answer(
    table: pd.DataFrame, predict: Predict, step: float, floor: Floor, question: str, limits: Limits
) -> pd.DataFrame:
    """Each id is a walk, and everyone else in view when it begins is its crowd."""
    if question not in QUESTIONS:
        raise UsageError(f"The question is one of {', '.join(QUESTIONS)}, not {question!r}.")
    rows = validate_input(table)
    middle = rows[["x", "y"]].median().to_numpy() - floor.corner
    if (abs(middle / floor.cell / floor.shape[::-1] - 0.5) > 0.5).any():
        raise DataError(
            "These tracks lie off the floor that this model knows. Give metres, in its dataset's frame."
        )
    count = spans(rows)[1]
    # Two points ask for a route, whatever their times. They are no walk.
    walked = np.repeat(count > 2, count) | (question != "route")
    check_clock(rows[walked], max(LONGEST_STEP, 2 * step), limits)
    regular = resample(rows.assign(walked=walked), step)
    check_motion(regular[regular["walked"]], step, limits)
    tracks = Tracks(regular if len(regular) else rows, step)
    check_crowd(np.unique(tracks.moment, return_counts=True)[1].max())
    crowds = Crowds(tracks, MAX_PAIRS + 10 * len(rows))
    if question == "groups":
        return _groups(crowds, table)
    walks = Walks(rows, crowds, floor, share=1)
    who = table.filter(["recording", "id"]).iloc[walks.table["row"]].reset_index(drop=True)
    if question == "destination":
        probability, exits = (
            predict_walks(walks, predict, "part", "recent", "elapsed")["exits"]
            .double()
            .softmax(1)
            .sort(1, True)
        )
        ranked = {
            "rank": np.tile(np.arange(1, exits.shape[1] + 1), len(who)),
            "exit": np.take(list(floor.exits), exits.numpy().ravel()),
        }
        return (
            who.loc[who.index.repeat(exits.shape[1])]
            .assign(**ranked, probability=probability.numpy().ravel())
            .reset_index(drop=True)
        )

    judged = pd.DataFrame(
        {name: value.double() for name, value in predict_walks(walks, predict, "walked", "seconds").items()}
    )
    judged[count < 3] = np.nan
    if question == "route":
        x, y = (
            (predict_walks(walks, predict, "start", "goal")["route"].double().numpy() + floor.corner)
            .reshape(-1, 2)
            .T
        )
        points = who.assign(over_cost=judged["over_cost"]).loc[who.index.repeat(POINTS)]
        return points.assign(point=np.tile(np.arange(POINTS), len(who)), x=x, y=y).reset_index(drop=True)
    rules = [judged["abnormality"] >= ABNORMAL, judged["personality"] > 1, judged["personality"] <= 1]
    classified = who.join(judged).assign(
        **{"class": np.select(rules, ["abnormal", "conservative", "aggressive"], "unknown")}
    )
    return (
        classified.sort_values("abnormality", ascending=False, ignore_index=True)
        if question == "abnormal"
        else classified
    )


def region(members: np.ndarray) -> np.ndarray:
    """The corners of the convex hull round a group's bodies."""
    turn = np.arange(8) * np.pi / 4
    around = (members[:, None] + BODY * np.stack([np.cos(turn), np.sin(turn)], axis=1)).reshape(-1, 2)
    return np.asarray(around[ConvexHull(around).vertices])


def _groups(crowds: Crowds, table: pd.DataFrame) -> pd.DataFrame:
    """A row for each standing person at each step, with their group's centre, radius, sparsity and time stood."""
    rows = crowds.tracks.table[["row", "time", "x", "y"]].join(crowds.standing).query("group >= 0")
    centre = rows.groupby("group")[["x", "y"]].transform("mean")
    radius = (
        np.hypot(rows["x"] - centre["x"], rows["y"] - centre["y"]).groupby(rows["group"]).transform("max")
        + BODY
    )
    who = table.filter(["recording", "id"]).iloc[rows["row"]].set_axis(rows.index)
    members = who.join(rows.drop(columns="row").assign(x=centre["x"], y=centre["y"], radius=radius))
    return members.sort_values(["time", "group"], ignore_index=True)

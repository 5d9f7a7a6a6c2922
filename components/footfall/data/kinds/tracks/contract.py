"""What tracks must be like before anything is trained on them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from footfall.data.contracts import Check, Suite, between, has_rows
from footfall.data.kinds.tracks.data import SPRINT, Tracks, continues
from footfall.data.kinds.tracks.resampling import gaps

# The fastest public recording, ETH's, has a median of 2.5 m/s and a top speed of 6.5 m/s.
USUAL_PACE = 3.5  # m/s, the most for the median of those who move
SHOT = 50.0  # m/s, for a ball
RUN_OFF = 6.0  # metres of room around a pitch
GLITCHES = 0.01  # the share of a recording's steps that may be faster still: trackers swap ids
MOVING = 0.3  # m/s
ROOM = 2.5  # metres
FEW = 20  # Fewer moves than this say nothing about a recording's unit.
ROW = ("recording", "agent", "time", "x", "y")


def suites(tracks: Tracks) -> Iterator[Suite]:
    table, gap = tracks.table, gaps(tracks.table)
    yield Suite(
        table.assign(gap=np.fmin(gap, 1)),
        [
            Check("there are rows", "Check the export.", has_rows()),
            Check(
                "times and positions are finite",
                "Remove the rows in which the tracker had no position.",
                [*between("time"), *between("x"), *between("y")],
            ),
            Check(
                "each agent has one row at a time",
                "Rows are repeated, or two agents or recordings share an id.",
                between("gap", 1e-9, 1),
            ),
        ],
        ROW,
    )

    same, steps = ~np.isnan(gap), gap / tracks.step
    across, along = (np.diff(table[axis].to_numpy(), prepend=0) for axis in "xy")
    speed, off_step = np.sqrt(across**2 + along**2) / gap, abs(steps - steps.round().clip(1))
    moves = table[list(ROW)].assign(gap=gap, speed=speed, off_step=off_step)[same]
    yield Suite(
        moves,
        [
            Check("agents are followed over time", "Each id has one row. Check the columns.", has_rows()),
            Check(
                f"an agent's rows are whole steps of {tracks.step:g} s apart",
                "The frame numbers are uneven, or the recordings differ in rate.",
                between("off_step", 0, 0.01),
            ),
        ],
        (*ROW, "gap"),
    )
    if pitch := tracks.scene.get("pitch"):
        yield _on_pitch(table, moves, pitch["length"], pitch["width"])
    else:
        yield Suite(_recordings(tracks, moves), MOTION, (*ROW, "speed", "median_speed", "extent"))


def _on_pitch(table: pd.DataFrame, moves: pd.DataFrame, length: float, width: float) -> Suite:
    """A row a game, since one clip may be a fast break. Off the screen, broadcast tracking lets players glide."""

    def share(faults: pd.Series) -> pd.Series:
        counts = faults.groupby(table["game"], observed=False)
        return counts.sum() / counts.size().clip(lower=1000)  # A few jumps in a few frames say nothing.

    game, ball, speed = table["game"][moves.index], table["role"][moves.index] == "ball", moves["speed"]
    outside = (table["x"].abs() > length / 2 + RUN_OFF) | (table["y"].abs() > width / 2 + RUN_OFF)
    found = moves.loc[speed.groupby(game, observed=True).idxmax()]
    found = found.set_axis(game[found.index]).assign(
        outside=share(outside),
        players=share(speed[~ball] > SPRINT),
        ball=share(speed[ball] > SHOT),
        extent=table.groupby("game", observed=True)["x"].agg(np.ptp),
    )
    rate = "Check --unit and --fps, and that the files belong to one match."
    return Suite(
        found,
        [
            Check(
                f"play is on a pitch of {length:.0f} by {width:.0f} m",
                rate,
                [*between("outside", 0, 0.05), *between("extent", ROOM)],
            ),
            Check(f"players hardly ever pass {SPRINT:g} m/s", rate, between("players", 0, 0.05)),
            Check(f"the ball hardly ever passes {SHOT:g} m/s", rate, between("ball", 0, 0.1)),
        ],
        (*ROW, "speed"),
    )


def _recordings(tracks: Tracks, moves: pd.DataFrame) -> pd.DataFrame:
    """A row a recording, so that a large good one cannot hide a small bad one. Its fastest move is shown."""
    speed, places = moves["speed"].to_numpy(), tracks.table.groupby("recording", observed=True)[["x", "y"]]
    starts = np.flatnonzero(np.diff(moves["recording"].cat.codes, prepend=-1))
    parts = np.split(speed, starts[1:])
    found = moves.iloc[starts + [part.argmax() for part in parts]].set_index("recording", drop=False)
    found["extent"] = (places.max() - places.min()).max(axis=1)
    found["median_speed"] = [np.median(part[part > MOVING]) if part.max() > MOVING else 0.0 for part in parts]
    found["too_fast"] = [(part > SPRINT).mean() for part in parts]
    telling = np.diff(starts, append=len(speed)) >= FEW
    found["room"] = found["extent"].where(telling | ~telling.any(), ROOM)
    # Those who stand all day are no sign of a wrong rate, so only those who cross a room are timed.
    first = np.flatnonzero(~continues(moves))
    begins, ends = (moves[["x", "y"]].iloc[rows].to_numpy() for rows in (first, np.append(first[1:], 0) - 1))
    walks = moves[["recording"]].iloc[first].assign(speed=np.maximum.reduceat(speed, first))
    crossing = walks[np.linalg.norm(ends - begins, axis=1) > ROOM]
    found["briskest"] = crossing.groupby("recording", observed=True)["speed"].median()
    return found.fillna({"briskest": MOVING})


MOTION = [
    Check(
        f"speeds are those of people: usually under {USUAL_PACE:g} m/s, and hardly ever over {SPRINT:g}",
        "The positions look like pixels, or a smaller unit than metres, or the frame rate is too high. "
        "Give --unit, --homography or --fps.",
        [*between("median_speed", 0, USUAL_PACE), *between("too_fast", 0, GLITCHES)],
    ),
    Check(
        f"each recording spans at least {ROOM:g} m",
        "The positions look normalised to 0..1, or are degrees, or the --unit is too small. Export metres.",
        between("room", ROOM),
    ),
    Check(
        f"those who walk somewhere reach {MOVING:g} m/s",
        "The frame rate looks too low. --fps counts frame numbers a second, not rows.",
        between("briskest", MOVING),
    ),
]

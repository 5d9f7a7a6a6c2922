"""What tracks must be like before anything is trained on them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from footfall.data.kinds.tracks import motion
from footfall.data.kinds.tracks.data import SPRINT, Tracks
from footfall.data.kinds.tracks.motion import MOVING, ROOM
from footfall.data.kinds.tracks.resampling import gaps
from footfall.data.validation.checks import Between, Check, HasRows, TableChecks, check

# The fastest public recording, ETH's, has a median of 2.5 m/s and a top speed of 6.5 m/s.
USUAL_PACE = 3.5  # m/s, the most for the median of those who move
SHOT = 50.0  # m/s, for a ball
RUN_OFF = 6.0  # metres of room around a pitch
GLITCHES = 0.01  # the share of a recording's steps that may be faster still: trackers swap ids
FEW = 20  # Fewer moves than this say nothing about a recording's unit.
ROW = ("recording", "agent", "time", "x", "y")


@check("tracks", name="tracks")
def tables(tracks: Tracks) -> Iterator[TableChecks]:
    table, gap = tracks.table, gaps(tracks.table)
    with np.errstate(all="ignore"):
        speed = motion.speeds(table)
    yield TableChecks(
        "tracks",
        table.assign(gap=np.fmin(gap, 1), speed=speed),
        [
            Check("there are rows", "Check the export.", [HasRows()]),
            Check(
                "times and positions are finite",
                "Remove the rows in which the tracker had no position.",
                [Between("time"), Between("x"), Between("y")],
            ),
            Check(
                "each agent has one row at a time",
                "Rows are repeated, or two agents or recordings share an id.",
                [Between("gap", 1e-9, 1)],
            ),
        ],
        ROW,
    )

    same, steps = ~np.isnan(gap), gap / tracks.step
    off_step = abs(steps - steps.round().clip(1))
    moves = table[list(ROW)].assign(gap=gap, speed=speed, off_step=off_step)[same]
    yield TableChecks(
        "moves",
        moves,
        [
            Check("agents are followed over time", "Each id has one row. Check the columns.", [HasRows()]),
            Check(
                "an agent's rows are whole steps apart",
                "The frame numbers are uneven, or the recordings differ in rate.",
                [Between("off_step", 0, 0.01)],
            ),
        ],
        (*ROW, "gap"),
    )
    if pitch := tracks.scene.get("pitch"):
        yield _on_pitch(table, moves, pitch["length"], pitch["width"])
    else:
        checks = [NOT_TOO_FAST, NOT_TOO_SMALL, NOT_TOO_SLOW]
        yield TableChecks(
            "recordings", _recordings(table, speed), checks, (*ROW, "speed", "median_speed", "extent")
        )


def _on_pitch(table: pd.DataFrame, moves: pd.DataFrame, length: float, width: float) -> TableChecks:
    """A row a game, since one clip may be a fast break. Off the screen, broadcast tracking lets players glide."""

    def share(faults: pd.Series) -> pd.Series:
        counts = faults.groupby(table["game"], observed=False)
        return counts.sum() / counts.size().clip(lower=1000)  # A few jumps in a few frames say nothing.

    game, ball, speed = table["game"][moves.index], table["role"][moves.index] == "ball", moves["speed"]
    outside = (table["x"].abs() > length / 2 + RUN_OFF) | (table["y"].abs() > width / 2 + RUN_OFF)
    games = moves.loc[speed.groupby(game, observed=True).idxmax()]
    games = games.set_axis(game[games.index]).assign(
        outside=share(outside),
        players=share(speed[~ball] > SPRINT),
        ball=share(speed[ball] > SHOT),
        extent=table.groupby("game", observed=True)["x"].agg(np.ptp),
    )
    rate = "Check --unit and --fps, and that the files belong to one match."
    return TableChecks(
        "games",
        games,
        [
            Check(
                "play is on the pitch",
                rate,
                [Between("outside", 0, 0.05), Between("extent", ROOM)],
            ),
            Check("players hardly ever outrun a sprinter", rate, [Between("players", 0, 0.05)]),
            Check("the ball is hardly ever faster than a shot", rate, [Between("ball", 0, 0.1)]),
        ],
        (*ROW, "speed"),
    )


def _recordings(table: pd.DataFrame, speed: np.ndarray) -> pd.DataFrame:
    """A row a recording, so that a large good one cannot hide a small bad one. Its fastest move is shown."""
    figures = motion.statistics(table, speed)
    telling = figures["moves"] >= FEW
    room = np.where(telling | ~telling.any(), figures["extent"], ROOM)
    fastest = figures["fastest_row"]
    return table[list(ROW)].iloc[fastest].assign(speed=speed[fastest], room=room, **figures)


NOT_TOO_FAST = Check(
    "speeds are those of walkers, and hardly ever those of a sprinter",
    "The positions look like pixels, or a smaller unit than metres, or the frame rate is too high. "
    "Give --unit, --homography or --fps.",
    [Between("median_speed", 0, USUAL_PACE), Between("too_fast", 0, GLITCHES)],
)
NOT_TOO_SMALL = Check(
    "each recording spans a room",
    "The positions look normalised to 0..1, or are degrees, or the --unit is too small. Export metres.",
    [Between("room", ROOM)],
)
NOT_TOO_SLOW = Check(
    "those who walk somewhere reach a walking pace",
    "The times look like milliseconds or frames, or the frame rate is too low. "
    "--fps counts frame numbers a second, not rows.",
    [Between("briskest", MOVING)],
)

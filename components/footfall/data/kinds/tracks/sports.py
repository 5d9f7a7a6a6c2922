"""Tracks on a pitch: its centre is the origin, and the home team attacks towards +x."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from footfall.config.source import Source
from footfall.data import splits
from footfall.data.kinds.tracks.assembly import assemble_tracks
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.source_units import SourceUnits

TEAMS = pd.CategoricalDtype(["none", "home", "away"])
ROLES = pd.CategoricalDtype(["player", "keeper", "ball"])


@dataclass(frozen=True)
class Sport:
    name: str
    length: float  # metres
    width: float
    unit: str  # that its readers give
    centre: tuple[float, float]  # in their coordinates
    step: float  # seconds
    forecast: dict[str, Any]  # the task's defaults
    split_of: Callable[[str], str]

    def choose_split(self, games: Collection[str], otherwise: str = "time") -> str:
        """The first rule by which these games fill all three splits."""
        rules = {"recording": self.split_of, "hash": splits.split_of_name}
        return next((name for name in rules if set(map(rules[name], games)) == set(splits.SPLITS)), otherwise)


def split_of_nba_game(game: str) -> str:
    """The last digit of the game's id decides."""
    return {"1": "validation", "2": "test"}.get(game[-1], "train")


BASKETBALL = Sport(
    "basketball",
    28.6512,
    15.24,
    "ft",
    (47, 25),
    0.12,
    {"observed": 10, "horizon": 40, "samples": 10, "stride": 50},
    split_of_nba_game,
)
SOCCER = Sport(
    "soccer",
    105,
    68,
    "m",
    (0, 0),
    0.2,
    {"observed": 10, "horizon": 20, "samples": 10, "stride": 10},
    splits.split_of_name,
)


def on_pitch(rows: pd.DataFrame, sport: Sport, source: Source, *, uneven: bool, fps: float = 1) -> Tracks:
    """`rows` has recording, game, agent, team, role, live, time, x, y and `period`.

    Teams keep their ends throughout a period.
    """
    games = rows["game"].unique()
    source = source.model_copy(update={"split_by": source.split_by or sport.choose_split(games)})
    turned = _home_attacks_left(rows)
    sign = np.where(turned, -1, 1)
    centred = {axis: (rows[axis] - centre) * sign for axis, centre in zip("xy", sport.centre, strict=True)}
    rows = rows.drop(columns="period").assign(**centred, turned=turned)
    if source.for_inference:
        shift = np.column_stack([np.eye(3, 2), [*np.negative(sport.centre), 1]])
        signs = pd.Series(sign).groupby(rows["recording"].array, observed=True).first()
        units = {name: SourceUnits(fps, to_metres=np.diag([s, s, 1]) @ shift) for name, s in signs.items()}
        return assemble_tracks(rows, source, unit=sport.unit, units=units)
    scene = {
        "pitch": {"sport": sport.name, "length": sport.length, "width": sport.width},
        "forecast": sport.forecast,
    }
    tracks = assemble_tracks(
        rows,
        source,
        unit=sport.unit,
        step=sport.step,
        uneven=uneven,
        scene=scene,
        split_of=sport.split_of,
        screen=False,
    )

    table = tracks.table
    moments = pd.Series(table["role"] == "ball").groupby(tracks.moment).agg(["any", "size"])
    by = "time" if source.split_by == "time" else "game"
    which = f"Game {games[0]}" if len(games) == 1 else f"{len(games)} games"
    note = (
        f"{which} at a step of {tracks.step:g} s, split by {by}. "
        f"A median of {(moments['size'] - moments['any']).median():.0f} players is in view, and the ball is missing "
        f"{1 - moments['any'].mean():.0%} of the time. {1 - table['live'].mean():.0%} is dead time: kept, never scored."
    )
    return tracks.with_note(note)


def _home_attacks_left(rows: pd.DataFrame) -> np.ndarray:
    """For each row. Over a period, a team stands nearer its own goal than the other team does."""
    keys = [rows["game"], rows["period"]]
    home, away = (
        rows["x"].where(rows["team"] == team).groupby(keys, observed=True).transform("mean")
        for team in ("home", "away")
    )
    return np.asarray(home > away)

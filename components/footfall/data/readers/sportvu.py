"""Raw SportVU games, as JSON or 7z. Their events overlap, so a moment is known by its timestamp."""

import json
from typing import Any

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.kinds.tracks.sports import BASKETBALL, ROLES, TEAMS, on_pitch
from footfall.data.reader import reader
from footfall.data.readers._text import text_of
from footfall.system.errors import DataError

BALL = -1  # its team's id


@reader("sportvu", patterns=("*.json",), choose_split=BASKETBALL.choose_split)
def read(files: list[SourceFile], source: Source) -> Tracks:
    games = []
    for file in files:
        try:
            games.append(_game(file, json.loads(text_of(file))))
        except (ValueError, KeyError, IndexError, TypeError) as error:
            raise DataError(
                f"{file.name} is not a whole SportVU game ({error!r}). Download it again."
            ) from None
    rows = pd.concat(games, ignore_index=True).astype({"recording": "category", "game": "category"})
    return on_pitch(rows.drop_duplicates(["game", "agent", "time"]), BASKETBALL, source, uneven=True)


def _game(file: SourceFile, game: dict[str, Any]) -> pd.DataFrame:
    by_time = {moment[1]: moment for event in game["events"] for moment in event["moments"] if moment[5]}
    if not by_time:
        raise DataError(
            f"{file.name} lists {len(game['events'])} events but has no moments: it was not tracked."
        )
    moments = [by_time[stamp] for stamp in sorted(by_time)]
    quarter, stamp, clock = np.array([moment[:3] for moment in moments], dtype=float).T
    running = np.diff(clock, prepend=np.inf) != 0
    of = np.repeat(np.arange(len(moments)), [len(moment[5]) for moment in moments])
    team, agent, x, y = np.array([entry[:4] for moment in moments for entry in moment[5]], dtype=float).T
    home, quarters = game["events"][0]["home"]["teamid"], pd.Categorical(quarter.astype(int))
    return pd.DataFrame(
        {
            "recording": quarters.rename_categories(lambda number: f"{game['gameid']} Q{number}").take(of),
            "game": str(game["gameid"]),
            "period": (quarter > 2).astype(np.int8)[of],
            "agent": agent.astype(np.int64),
            "team": pd.Categorical.from_codes(
                np.select([team == BALL, team == home], [0, 1], 2), dtype=TEAMS
            ),
            "role": pd.Categorical.from_codes(np.where(team == BALL, 2, 0), dtype=ROLES),
            "live": (running | np.roll(running, 1))[of],  # The clock now and then repeats a reading.
            # Seconds since the game's day began, in UTC.
            "time": (stamp - pd.Timestamp(game["gamedate"]).timestamp() * 1000)[of] / 1000,
            "x": x,
            "y": y,
        }
    )

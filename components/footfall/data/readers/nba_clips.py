"""SportVU clips as Xu et al. prepared them: `frame id x y BALL|PLAYER` in feet, with 12 frames to 0.12 s.

Each frame has the ball, then five rows a team. A name is TEAM_TEAM_GAME_QUARTER_..., and only the game decides
the split, because the publisher's train and test folders share games.
"""

import io
import re
from functools import partial
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.kinds.tracks.sports import BASKETBALL, ROLES, TEAMS, on_pitch
from footfall.data.reader import reader
from footfall.data.readers._text import text_of
from footfall.system.errors import DataError

NAME = re.compile(r"[^_]+_[^_]+_(\d+)_(\d+)(_.*)?")
ROW = np.dtype([("frame", "f8"), ("agent", "i8"), ("x", "f8"), ("y", "f8"), ("role", "S6")])
LINE_UP = np.array([0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2])  # codes of TEAMS


def _by_game(files: list[SourceFile]) -> list[str]:
    """A team's direction of play is told from all the clips of a game."""
    names = ((file, NAME.fullmatch(PurePosixPath(file.name).stem)) for file in files)
    return [f"game {parts[1]}" if parts else file.name for file, parts in names]


# Clips are too short to be split by time.
@reader(
    "nba-clips",
    patterns=("*.txt",),
    together=_by_game,
    choose_split=partial(BASKETBALL.choose_split, otherwise="recording"),
)
def read(files: list[SourceFile], source: Source) -> Tracks:
    names, games, quarters, clips = list[str](), [], [], []
    taken = set()
    for file in files:
        stem = PurePosixPath(file.name).stem
        if not (parts := NAME.fullmatch(stem)):
            raise DataError(f"{file.name} is not named TEAM_TEAM_GAME_QUARTER_..., so its game is unknown.")
        names.append(file.name if stem in taken else stem)
        taken.add(stem)
        games.append(parts[1])
        quarters.append(int(parts[2]))
        clips.append(_clip(file))
    rows, clip = np.concatenate(clips), np.repeat(np.arange(len(clips)), [len(rows) for rows in clips])
    team = np.resize(LINE_UP, len(rows))
    table = pd.DataFrame(
        {
            "recording": pd.Categorical.from_codes(clip, names),
            "game": pd.Categorical(games).take(clip),
            "period": (np.array(quarters) > 2).astype(np.int8)[clip],
            "agent": rows["agent"],
            "team": pd.Categorical.from_codes(team, dtype=TEAMS),
            "role": pd.Categorical.from_codes(np.where(team, 0, 2), dtype=ROLES),
            "live": True,
            "time": rows["frame"] / (source.fps or 100),
            "x": rows["x"],
            "y": rows["y"],
        }
    )
    return on_pitch(
        table,
        BASKETBALL,
        source.model_copy(update={"split_by": source.split_by or "recording"}),
        uneven=False,
        fps=source.fps or 100,
    )


def _clip(file: SourceFile) -> np.ndarray:
    if not (text := text_of(file)).strip():
        raise DataError(f"{file.name} has no rows. Remove it, or export it again.")
    try:
        rows: np.ndarray = np.loadtxt(io.StringIO(text), ROW, ndmin=1)
    except ValueError as error:
        problem = str(error).partition(";")[0].rstrip(".")
        raise DataError(f"{file.name}: expected `frame id x y BALL|PLAYER`, but {problem}.") from None
    frames = rows[: len(rows) // len(LINE_UP) * len(LINE_UP)].reshape(-1, len(LINE_UP))
    whole = (frames["frame"] == frames["frame"][:, :1]) & ((frames["role"] == b"BALL") == (LINE_UP == 0))
    if frames.size != len(rows) or not whole.all():
        row = int(np.argmin(np.append(whole, False))) + 1
        raise DataError(
            f"{file.name}, row {row}: each frame needs the ball and then five rows a team, in that order."
        )
    return rows

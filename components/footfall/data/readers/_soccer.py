"""Soccer tracking of any provider: kloppy parses it, and this turns its frames into tracks."""

import re
import warnings
from array import array
from collections import Counter
from collections.abc import Callable, Mapping
from fnmatch import fnmatch
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from kloppy.domain import BallState, Ground, PositionType, VerticalOrientation

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.kinds.tracks.sports import ROLES, SOCCER, TEAMS, on_pitch
from footfall.data.reader import all_files
from footfall.system.errors import DataError

Parts = Mapping[str, tuple[str, ...]]


def by_match(*forms: Parts) -> dict[str, Any]:
    """Arguments for `reader`. Where matches have folders of their own, each folder is read by itself."""

    def together(files: list[SourceFile]) -> list[str]:
        folders = [str(PurePosixPath(file.name).parent) for file in files]
        for parts in forms:
            held = {
                (folder, part)
                for folder, file in zip(folders, files, strict=True)
                if (part := _part_of(file, parts))
            }
            if len(parts) in Counter(folder for folder, _ in held).values():
                return folders
        return all_files(files)

    return {"together": together, "choose_split": SOCCER.choose_split}


def _part_of(file: SourceFile, parts: Parts) -> str | None:
    path = PurePosixPath(file.name.lower())
    names = (path.name, f"{path.parent.name}/{path.name}")
    return next(
        (part for name in names for part in parts if any(fnmatch(name, glob) for glob in parts[part])), None
    )


def read_matches(
    files: list[SourceFile],
    source: Source,
    load: Callable[..., Any],
    parts: Parts,
    *,
    knows_dead_time: bool = True,
) -> Tracks:
    """`parts` maps each of `load`'s file arguments to globs. A file takes the first part that it matches."""
    by_part = {part: [file for file in sorted(files) if _part_of(file, parts) == part] for part in parts}
    counts = {len(theirs) for theirs in by_part.values()}
    matches = list(zip(*by_part.values(), strict=False))
    if len(counts) > 1 or not matches or (len(matches) > 1 and not all(map(_belong_together, matches))):
        needs = "; ".join(f"{' or '.join(parts[part])} (found {len(by_part[part])})" for part in parts)
        raise DataError(
            f"Each match needs one file of each: {needs}. Keep each match in a folder of its own."
        )

    tables = []
    for match in matches:
        try:
            with warnings.catch_warnings(action="ignore"):
                dataset = load(**{part: file.path for part, file in zip(parts, match, strict=True)})
        except MemoryError:
            raise
        except Exception as error:  # kloppy passes on whatever its parsers raise.
            names = " and ".join(file.name for file in match)
            raise DataError(f"{names} could not be read as {source.format} ({error!r:.200}).") from None
        game = str(dataset.metadata.game_id or PurePosixPath(match[-1].name).with_suffix(""))
        if (rows := _rows(dataset, game)).empty:
            raise DataError(f"{match[-1].name} has no frame with anyone in it.")
        tables.append(rows if knows_dead_time else rows.assign(live=True))
        del dataset
    rows = pd.concat(tables, ignore_index=True).astype({"recording": "category", "game": "category"})
    return on_pitch(rows.drop_duplicates(), SOCCER, source, uneven=True)


def _belong_together(match: tuple[SourceFile, ...]) -> bool:
    """They have a folder to themselves, or numbers in common."""
    folders = {PurePosixPath(file.name).parent for file in match}
    numbers = [set(re.findall(r"\d+", file.name)) for file in match]
    return (len(folders) == 1 and bool(folders.pop().name)) or bool(set.intersection(*numbers))


def _rows(dataset: Any, game: str) -> pd.DataFrame:
    """One row an agent in view. kloppy's own table has columns for everyone who ever was, and is far larger."""
    numbers: dict[Any, int] = {None: 0}  # None is the ball.
    values = array("d")
    for frame in dataset.frames:
        moment = frame.period.id, frame.timestamp.total_seconds(), frame.ball_state != BallState.DEAD
        seen = [(player, data.coordinates) for player, data in frame.players_data.items()]
        for player, point in [*seen, (None, frame.ball_coordinates)]:
            if point is not None and point.x is not None and point.y is not None:
                values.extend((*moment, numbers.setdefault(player, len(numbers)), point.x, point.y))
    rows = np.reshape(values, (-1, 6))
    in_view = ~np.isnan(rows).any(axis=1)  # Some providers write NaN for those who are not.
    period, time, live, number, x, y = rows[in_view].T
    pitch, who, players = dataset.metadata.pitch_dimensions, number.astype(np.int64), list(numbers)[1:]
    upward = dataset.metadata.coordinate_system.vertical_orientation == VerticalOrientation.BOTTOM_TO_TOP
    teams = [0, *(1 if player.team.ground == Ground.HOME else 2 for player in players)]
    roles = [2, *(int(player.starting_position == PositionType.Goalkeeper) for player in players)]
    return pd.DataFrame(
        {
            "recording": pd.Categorical(period.astype(int)).rename_categories(lambda n: f"{game} period {n}"),
            "game": pd.Categorical([game]).repeat(len(who)),
            "period": period.astype(np.int8),
            "agent": pd.Categorical(["ball", *(str(player.player_id) for player in players)]).take(who),
            "team": pd.Categorical.from_codes(np.take(teams, who), dtype=TEAMS),
            "role": pd.Categorical.from_codes(np.take(roles, who), dtype=ROLES),
            "live": live.astype(bool),
            "time": time,
            "x": _centred(x, pitch.x_dim) * (pitch.pitch_length or SOCCER.length),
            "y": _centred(y, pitch.y_dim) * (pitch.pitch_width or SOCCER.width) * (1 if upward else -1),
        }
    )


def _centred(values: np.ndarray, side: Any) -> np.ndarray:
    """From -0.5 to 0.5 along the pitch."""
    return np.asarray((values - side.min) / (side.max - side.min) - 0.5)

"""Grand Central's annotations: a file a person, with x, y and frame on lines of their own.

A gap in a track mostly means standing still, so gaps are filled. Without them the standing groups would vanish.
"""

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.assembly import assemble_tracks
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import all_files, reader
from footfall.data.readers import _camera
from footfall.data.readers._text import text_of
from footfall.data.source_units import SourceUnits
from footfall.system.errors import DataError

EVERY = 20  # frames
LONGEST = 10**6


@reader("grand-central", patterns=("[0-9]*.txt",), companions=_camera.PATTERNS, together=all_files)
def read(files: list[SourceFile], source: Source) -> Tracks:
    files, source, scene = _camera.split_camera_files(files, source)
    tracks, fps = [], source.fps or 25
    for file in files:
        try:
            x, y, frame = np.array(text_of(file).split(), dtype=np.int64).reshape(-1, 3).T
            if (np.diff(frame) <= 0).any() or frame[-1] - frame[0] > LONGEST:
                raise ValueError
        except (ValueError, IndexError, OverflowError):
            raise DataError(
                f"{file.name} should repeat x, y and frame as whole numbers, with frames rising."
            ) from None
        whole = np.union1d(frame, np.arange(frame[0], frame[-1], EVERY))
        filled = frame[np.searchsorted(frame, whole)] != whole
        tracks.append(np.stack([whole, np.interp(whole, frame, x), np.interp(whole, frame, y), filled]))
    frame, x, y, filled = np.concatenate(tracks, axis=1)
    agent = pd.Categorical([file.path.stem for file in files]).repeat([track.shape[1] for track in tracks])
    rows = pd.DataFrame({"agent": agent, "time": frame / fps, "x": x, "y": y, "filled": filled > 0})
    assembled = assemble_tracks(
        {"concourse": rows},
        source,
        unit="px",
        scene=scene,
        units={"concourse": SourceUnits(fps)},
        screen=False,
    )
    return assembled.with_note(
        f"{int(filled.sum()):,} positions fill gaps, along straight lines. They are never scored."
    )

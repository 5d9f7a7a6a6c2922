"""MOTChallenge text: `frame, id, left, top, width, height, confidence, ...`, with frames and pixels from 1.

Detections have the id -1, and are tracked here. Where a sequence has both, its ground truth is used.
"""

import io
import re
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers import _camera
from footfall.data.readers._text import by_recording, text_of
from footfall.data.video.detection import Detections
from footfall.data.video.tracking import BOX, track
from footfall.system.errors import DataError, UsageError

PEOPLE = (-1, 1, 7)  # of the classes in MOT16 and later: unknown, pedestrian and standing person


def _by_sequence(files: list[SourceFile]) -> list[str]:
    paths = [PurePosixPath(file.name) for file in files]
    return [
        str(path.parents[1] if path.match("gt/gt.txt") or path.match("det/det.txt") else path)
        for path in paths
    ]


@reader("mot", patterns=("*.txt",), companions=_camera.PATTERNS, together=_by_sequence, by_line=True)
def read(files: list[SourceFile], source: Source) -> Tracks:
    files, source, scene = _camera.split_camera_files(files, source)
    truths = {file.path.parents[1] for file in files if file.path.match("gt/gt.txt")}
    files = [
        file for file in files if not (file.path.match("det/det.txt") and file.path.parents[1] in truths)
    ]
    recordings, others = {}, 0
    for name, file in by_recording(files).items():
        fps, (rows, skipped) = source.fps or _stated_fps(file), boxes(file)
        if (rows["agent"] == -1).all():
            rows = track(detections(rows), fps)
        recordings[name], others = (rows, fps), others + skipped
    tracks = _camera.from_boxes(recordings, source, scene)
    return tracks.with_note(f"{others:,} boxes are not of people, and were left out.") if others else tracks


def boxes(file: SourceFile) -> tuple[pd.DataFrame, int]:
    """Rows of frame, agent, the box and confidence, counted from 0; and how many were not people."""
    text = text_of(file, by_line=True).replace('"', "")
    if ";" in text or "\t" in text:  # A spreadsheet has saved it, and any comma is a decimal one.
        text = text.translate(str.maketrans(",;\t", ".,,"))
    lines = [kept for line in text.splitlines() if (kept := line.rstrip(", "))]
    try:
        values = np.loadtxt(io.StringIO("\n".join(lines) or "-"), delimiter=",", ndmin=2)
        frame, agent, left, top, width, height, confidence = values[:, :7].T
    except ValueError as error:
        problem = str(error).partition(";")[0].rstrip(".")
        raise DataError(
            f"{file.name}: expected frame, id, left, top, width, height and confidence, but {problem}."
        ) from None
    corners = np.stack([left, top, left + width, top + height], axis=1) - 1
    rows = pd.DataFrame(corners, columns=BOX).assign(
        frame=frame.astype(int) - 1, agent=agent.astype(int), confidence=confidence
    )
    people = np.isin(values[:, 7], PEOPLE) if values.shape[1] == 9 else np.ones(len(rows), bool)
    return rows[people], int((~people).sum())


def detections(rows: pd.DataFrame) -> list[Detections]:
    confidence = rows["confidence"]
    if not confidence.between(0, 1).all():  # A detector's raw scores.
        confidence = 0.5 + confidence.rank(pct=True) / 2
    return [
        Detections(frame, part[BOX].to_numpy(), confidence[part.index].to_numpy())
        for frame, part in rows.groupby("frame")
    ]


def _stated_fps(file: SourceFile) -> float:
    info = file.path.parent.with_name("seqinfo.ini")
    if info.exists() and (
        stated := re.search(r"frameRate\s*=\s*([\d.]+)", text_of(SourceFile(info.name, info)))
    ):
        return float(stated[1])
    raise UsageError(f"{file.name} counts time in frames, and has no seqinfo.ini. Give --fps.")

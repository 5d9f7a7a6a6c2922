"""A fixed camera's footage. People are detected and tracked here."""

from footfall.data.kinds.tracks.data import Tracks
from footfall.data.readers import _camera
from footfall.data.readers._text import by_recording
from footfall.data.source import Source, SourceFile
from footfall.data.video import decoding
from footfall.data.video.detection import detect
from footfall.data.video.tracking import track

PATTERNS = (*decoding.PATTERNS, *_camera.PATTERNS)


def read(files: list[SourceFile], source: Source) -> Tracks:
    videos, source, scene = _camera.sorted_out(files, source)
    boxes = {}
    for name, file in by_recording(videos).items():
        fps = source.fps or decoding.describe(file)[0]
        boxes[name] = track(detect(file, fps), fps), fps
    return _camera.from_boxes(boxes, source, scene).noting(
        "These tracks are model-labelled, by a detector and a tracker."
    )

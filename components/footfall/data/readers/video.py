"""A fixed camera's footage. People are detected and tracked here."""

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers import _camera
from footfall.data.readers._text import by_recording
from footfall.data.video import decoding
from footfall.data.video.detection import detect
from footfall.data.video.tracking import track


@reader("video", patterns=decoding.PATTERNS, companions=_camera.PATTERNS)
def read(files: list[SourceFile], source: Source) -> Tracks:
    videos, source, scene = _camera.split_camera_files(files, source)
    boxes = {}
    for name, file in by_recording(videos).items():
        fps = source.fps or decoding.describe(file)[0]
        boxes[name] = track(detect(file, fps), fps), fps
    return _camera.from_boxes(boxes, source, scene).with_note(
        "These tracks are model-labelled, by a detector and a tracker."
    )

"""What may come beside a fixed camera's tracks: its calibration, its exits and a mask of where people can walk."""

import json
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from PIL import Image, UnidentifiedImageError
from scipy.spatial.transform import Rotation

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.assembly import assemble_tracks
from footfall.data.kinds.tracks.bitmaps import packed
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.kinds.tracks.units import metres_from
from footfall.data.reader import matches
from footfall.data.readers._text import homography, text_of
from footfall.data.source_files import nearest
from footfall.data.source_units import SourceUnits
from footfall.system.errors import DataError

PARTS = {
    "calibration": ("h.txt", "h.json", "view_*.xml"),
    "exits": ("*regions*.json", "*exits*.json"),
    "mask": ("*walkable*.png", "*mask*.png"),
}
PATTERNS = tuple(glob for globs in PARTS.values() for glob in globs)
REACH = 100  # pixels. A walk that ends this near an exit has taken it.


def split_camera_files(
    files: list[SourceFile], source: Source
) -> tuple[list[SourceFile], Source, dict[str, Any]]:
    """The files that hold tracks, the source with its homography, and the scene."""
    rest = [file for file in files if not matches(file, PATTERNS)]
    if not rest:
        raise DataError(f"There is no file of the format {source.format}, only {files[0].name} and the like.")
    by_part: dict[str, SourceFile] = {}
    for part, globs in PARTS.items():
        own = nearest([file for file in files if matches(file, globs) and file not in by_part.values()], rest)
        if len(own) > 1:
            raise DataError(
                f"Both {own[0].name} and {own[1].name} give the {part}. Give each camera a folder of its own."
            )
        if own:
            by_part[part] = own[0]
    scene: dict[str, Any] = {}
    for part, file in sorted(by_part.items()):
        try:
            if part == "exits":
                scene |= {"exits": _exits(json.loads(text_of(file))), "reach": REACH}
            elif part == "mask":
                scene |= _mask(file)
            elif not source.homography:
                source = source.model_copy(update={"homography": tuple(_calibration(file).ravel().tolist())})
        except (
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            SyntaxError,
            UnidentifiedImageError,
        ) as error:
            raise DataError(f"{file.name} cannot be read as the {part} ({error!r}).") from None
    to_metres = metres_from(source, "px").tolist()
    return rest, source, scene | {"to_metres": to_metres} if scene else {}


def from_boxes(
    boxes: Mapping[str, tuple[pd.DataFrame, float]], source: Source, scene: dict[str, Any]
) -> Tracks:
    """Rows of agent, frame, left, right and bottom, with their rate. People stand mid-way along a box's lower edge."""
    feet = {
        name: b[["agent"]].assign(time=b["frame"] / fps, x=(b["left"] + b["right"]) / 2, y=b["bottom"])
        for name, (b, fps) in boxes.items()
    }
    units = {name: SourceUnits(fps) for name, (_, fps) in boxes.items()}
    return assemble_tracks(feet, source, unit="px", uneven=True, scene=scene, units=units)


def _calibration(file: SourceFile) -> np.ndarray:
    """The matrix from pixels (x, y, 1) to metres."""
    if file.path.suffix.lower() == ".txt":
        return homography(file)
    if file.path.suffix.lower() == ".json":  # As OpenTraj has it, for (y, x, 1).
        return np.array(json.loads(text_of(file))["homog"], float).reshape(3, 3)[:, [1, 0, 2]]
    # Tsai's camera, in millimetres. A homography cannot hold its slight radial distortion.
    t = {
        key: float(value)
        for part in ElementTree.fromstring(text_of(file))
        for key, value in part.attrib.items()
    }
    inner = [[t["focal"] * t["sx"] / t["dpx"], 0, t["cx"]], [0, t["focal"] / t["dpy"], t["cy"]], [0, 0, 1]]
    rotation = Rotation.from_euler("xyz", [t["rx"], t["ry"], t["rz"]]).as_matrix()
    return np.linalg.inv(inner @ np.column_stack([1000 * rotation[:, :2], [t["tx"], t["ty"], t["tz"]]]))


def _exits(document: dict[str, Any]) -> dict[str, list[list[float]]]:
    """Each of its `regions` is an ellipse or a `polygon`; all become polygons."""
    exits, turn = {}, np.exp(2j * np.pi * np.arange(64) / 64)
    for region in document["regions"]:
        if "polygon" in region:
            corners = np.array(region["polygon"], float).reshape(-1, 2)
        else:
            around = (region["a"] * turn.real + 1j * region["b"] * turn.imag) * np.exp(
                1j * np.radians(region.get("angle_deg", 0))
            )
            corners = np.stack([around.real + region["cx"], around.imag + region["cy"]], axis=1)
        exits[str(region["id"])] = corners.round(2).tolist()
    return exits


def _mask(file: SourceFile) -> dict[str, Any]:
    """White where people can walk, at the size of the video."""
    with Image.open(file.path) as image:
        step = max(1, image.width // 480)
        walkable = np.asarray(image.convert("L"))[::step, ::step] > 127
    return {"mask": {"bits": packed(walkable), "shape": list(walkable.shape), "step": step}}

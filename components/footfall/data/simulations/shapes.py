"""Bright triangles on dark noise, with their polygons in COCO's form."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from footfall.config.source import Source
from footfall.data.kinds.outlines.geometry import filled

IMAGES, SIZE = 80, 64


def write(folder: Path, seed: int = 0) -> Source:
    folder.mkdir(parents=True, exist_ok=True)
    random, images, annotations = np.random.default_rng(seed), [], []
    for number in range(IMAGES):
        turn = random.uniform(0, 2 * np.pi) + np.arange(3) * 2 * np.pi / 3 + random.normal(0, 0.2, 3)
        corners = SIZE / 2 + random.uniform(16, 24, (3, 1)) * np.stack([np.cos(turn), np.sin(turn)], axis=1)
        inside = filled(corners, SIZE, SIZE)[..., None]
        picture = random.integers(10, 70, (SIZE, SIZE, 3)) + inside * random.integers(90, 180, 3)
        Image.fromarray(picture.astype(np.uint8)).save(folder / f"simulated-{number}.png")
        images.append({"id": number, "file_name": f"simulated-{number}.png"})
        annotations.append({"image_id": number, "category_id": 1, "segmentation": [corners.ravel().tolist()]})
    document = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "triangle"}]}
    (folder / "instances.json").write_text(json.dumps(document))
    return Source(format="coco", paths=[str(folder)])

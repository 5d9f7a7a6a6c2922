"""A blob that drifts one of four ways and wraps round the edges. No single frame shows which way."""

from pathlib import Path

import av
import numpy as np

from footfall.config.source import Source

SIZE, FRAMES, CLIPS, RATE = 32, 30, 30, 8
WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


def save(path: Path, pictures: np.ndarray, rate: int) -> Path:
    """pictures [frames, height, width, RGB]"""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate)
        stream.height, stream.width, stream.bit_rate = pictures.shape[1], pictures.shape[2], 4_000_000
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return path


def write(folder: Path, seed: int = 0) -> Source:
    random, grid = np.random.default_rng(seed), np.indices((SIZE, SIZE))[::-1].transpose(1, 2, 0)
    for name, way in WAYS.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for clip in range(CLIPS):
            centres = random.uniform(0, SIZE, 2) + np.arange(FRAMES)[:, None] * random.uniform(0.8, 1.4) * way
            offset = (grid - centres[:, None, None] + SIZE / 2) % SIZE - SIZE / 2
            blob = np.exp(-np.square(offset).sum(3, keepdims=True) / 30) * random.uniform(120, 210, 3)
            save(folder / name / f"simulated-{clip}.mp4", (30 + blob).astype(np.uint8), RATE)
    return Source(format="clips", paths=[str(folder)], options={"size": f"{SIZE}x{SIZE}"})

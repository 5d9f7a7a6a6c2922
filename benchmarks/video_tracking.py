"""The PETS 2009 video through the detector and the tracker. It needs the public files."""

import tempfile
import time
from pathlib import Path

from _timing import report
from footfall.config.source import SourceFile
from footfall.data.video.detection import detect
from footfall.data.video.tracking import track
from support.footage import mota, pets
from support.inputs import REAL

if REAL.exists():
    with tempfile.TemporaryDirectory() as scratch:
        folder, true = pets(Path(scratch))
        began = time.perf_counter()
        found = track(detect(SourceFile("vtest.avi", folder / "vtest.avi"), 10), 10)
        report(
            "PETS video to tracks: against real time at 10 frames a second",
            f"{79.5 / (time.perf_counter() - began):.1f}x",
        )
        report("PETS video to tracks: MOTA", f"{mota(true, found):.3f}")

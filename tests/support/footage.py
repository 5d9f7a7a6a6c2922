"""The PETS sequence, and MOTA by an outside implementation."""

import tarfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from support.inputs import real


def pets(folder):
    """The real sequence's folder, and its true boxes."""
    with tarfile.open(real("crowd/pets09_s2l1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    rows = []
    for frame in ElementTree.parse(folder / "PETS09-S2L1/PETS2009-S2L1.xml").iter("frame"):
        for person in frame.iter("object"):
            x, y, w, h = (float(person[0].get(key)) for key in ("xc", "yc", "w", "h"))
            rows.append(
                (int(frame.get("number")), int(person.get("id")), x - w / 2, y - h / 2, x + w / 2, y + h / 2)
            )
    return folder / "PETS09-S2L1", pd.DataFrame(
        rows, columns=["frame", "agent", "left", "top", "right", "bottom"]
    )


def mota(true, found):
    """Boxes match at an IoU of 0.5."""
    from supervision import box_iou_batch
    from trackers.eval import compute_clear_metrics

    pairs = [
        [table[table["frame"] == frame] for table in (true, found)] for frame in np.unique(true["frame"])
    ]
    overlaps = [
        box_iou_batch(*(rows[["left", "top", "right", "bottom"]].to_numpy() for rows in pair))
        for pair in pairs
    ]
    return compute_clear_metrics(
        *([pair[side]["agent"].to_numpy() for pair in pairs] for side in (0, 1)), overlaps
    )["MOTA"]

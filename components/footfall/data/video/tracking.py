"""From detections to tracks, with ByteTrack."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from footfall.data.video.detection import Detections
from footfall.system.errors import FootfallError

BOX = ["left", "top", "right", "bottom"]


def track(detections: Iterable[Detections], fps: float) -> pd.DataFrame:
    """Rows of frame, agent and the box."""
    try:
        import supervision
        from trackers import ByteTrackTracker
    except ImportError as error:
        raise FootfallError(
            f"The tracker's OpenCV needs libGL and GLib, Debian's libgl1 and libglib2.0-0 ({error})."
        ) from None
    tracker = ByteTrackTracker(lost_track_buffer=60, frame_rate=fps)  # 60 means 2 s.
    rows = [np.zeros((0, 6))]
    for frame, boxes, confidence in detections:
        tracked = tracker.update(supervision.Detections(boxes, confidence=confidence), timestamp=frame / fps)
        rows.append(np.column_stack([np.full(len(tracked), frame), tracked.tracker_id, tracked.xyxy]))
    table = pd.DataFrame(np.concatenate(rows), columns=["frame", "agent", *BOX])
    return table[table["agent"] >= 0].astype({"frame": int, "agent": int})

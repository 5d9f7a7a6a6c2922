"""What clips must be like before anything is trained on them."""

from collections.abc import Iterable, Iterator

import numpy as np

from footfall.data.kinds.clips.data import Clips
from footfall.data.validation.checks import Between, Check, HasRows, TableChecks, check

NOT_STILLS = Check(
    "clips have at least two frames",
    "They are stills. For very short ones, give a smaller --step.",
    [Between("frames", 2, mostly=0.95)],
)
NOT_BLANK = Check(
    "clips are neither black nor white",
    "The camera was covered, or the export failed.",
    [Between("brightness", 2, 253, mostly=0.95)],
)
NOT_FROZEN = Check(
    "something moves in most clips", "They repeat one picture.", [Between("motion", 1e-3, mostly=0.5)]
)


def statistics(pictures: Iterable[np.ndarray]) -> dict[str, float]:
    """Of one clip, whose frames are taken one at a time."""
    brightness, motion, last = [], [], None
    for frame in (picture[::4, ::4].astype(np.float32) for picture in pictures):
        brightness.append(frame.mean())
        motion.append(0 if last is None else np.abs(frame - last).mean())
        last = frame
    if not brightness:
        return {"frames": 0}
    return {
        "frames": len(brightness),
        "brightness": float(np.mean(brightness)),
        "motion": float(np.mean(motion)),
    }


@check("clips", name="clips")
def tables(clips: Clips) -> Iterator[TableChecks]:
    yield TableChecks(
        "clips",
        clips.table.assign(splits=clips.table.groupby("group")["split"].transform("nunique")),
        [
            Check("there are clips", "Check the folder.", [HasRows()]),
            NOT_STILLS,
            NOT_BLANK,
            NOT_FROZEN,
            Check(
                "each source lies in one split",
                "Two files of one source are listed apart.",
                [Between("splits", 1, 1)],
            ),
        ],
        ("name", "frames", "brightness", "motion"),
    )

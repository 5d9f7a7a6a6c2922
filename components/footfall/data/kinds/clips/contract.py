"""What clips must be like before anything is trained on them."""

from collections.abc import Iterator

from footfall.data.contracts import Check, Suite, between, has_rows
from footfall.data.kinds.clips.data import Clips


def suites(clips: Clips) -> Iterator[Suite]:
    yield Suite(
        clips.table.assign(splits=clips.table.groupby("group")["split"].transform("nunique")),
        [
            Check("there are clips", "Check the folder.", has_rows()),
            Check(
                "clips have at least two frames",
                "They are stills. For very short ones, give a smaller --step.",
                between("frames", 2, mostly=0.95),
            ),
            Check(
                "clips are neither black nor white",
                "The camera was covered, or the export failed.",
                between("brightness", 2, 253, mostly=0.95),
            ),
            Check(
                "something moves in most clips",
                "They repeat one picture.",
                between("motion", 1e-3, mostly=0.5),
            ),
            Check(
                "each source lies in one split",
                "Two files of one source are listed apart.",
                between("splits", 1, 1),
            ),
        ],
        ("name", "frames", "brightness", "motion"),
    )

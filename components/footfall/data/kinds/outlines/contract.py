"""What outlines must be like before anything is trained on them."""

from collections.abc import Iterator

from footfall.data.checks import Between, Check, HasRows, Suite
from footfall.data.kinds.outlines.data import Outlines

IN_PIXELS = Check(
    "most objects are over 3 pixels across",
    "The coordinates look normalised to 0..1. Export pixels.",
    [Between("size", 3, mostly=0.5)],
)
NOT_BLANK = Check(
    "most crops are neither black nor white",
    "The images are blank.",
    [Between("brightness", 1, 254, mostly=0.7)],
)


def suites(outlines: Outlines) -> Iterator[Suite]:
    yield Suite(
        outlines.table,
        [
            Check("there are objects", "Check the annotations.", [HasRows()]),
            IN_PIXELS,
            Check(
                "most objects fill a tenth of their box",
                "The polygons' x and y look out of order.",
                [Between("fill", 0.1, 1, mostly=0.7)],
            ),
            NOT_BLANK,
        ],
        ("name", "label", "size", "fill"),
    )

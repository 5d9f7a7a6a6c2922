"""What outlines must be like before anything is trained on them."""

from collections.abc import Iterator

from footfall.data.contracts import Check, Suite, between, has_rows
from footfall.data.kinds.outlines.data import Outlines


def suites(outlines: Outlines) -> Iterator[Suite]:
    yield Suite(
        outlines.table,
        [
            Check("there are objects", "Check the annotations.", has_rows()),
            Check(
                "most objects are over 3 pixels across",
                "The polygons look normalised to 0..1. Export pixels.",
                between("size", 3, mostly=0.5),
            ),
            Check(
                "most objects fill a tenth of their box",
                "The polygons' x and y look out of order.",
                between("fill", 0.1, 1, mostly=0.7),
            ),
            Check(
                "most crops are neither black nor white",
                "The images are blank.",
                between("brightness", 1, 254, mostly=0.7),
            ),
        ],
        ("name", "label", "size", "fill"),
    )

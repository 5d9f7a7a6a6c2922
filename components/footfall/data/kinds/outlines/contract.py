"""What outlines must be like before anything is trained on them."""

from collections.abc import Iterator

from footfall.data.kinds.outlines.data import Outlines
from footfall.data.validation.checks import Between, Check, HasRows, TableChecks, check

IN_PIXELS = Check(
    "most objects are several pixels across",
    "The coordinates look normalised to 0..1. Export pixels.",
    [Between("size", 3, mostly=0.5)],
)
NOT_BLANK = Check(
    "most crops are neither black nor white",
    "The images are blank.",
    [Between("brightness", 1, 254, mostly=0.7)],
)


@check("outlines", name="outlines")
def tables(outlines: Outlines) -> Iterator[TableChecks]:
    yield TableChecks(
        "objects",
        outlines.table,
        [
            Check("there are objects", "Check the annotations.", [HasRows()]),
            IN_PIXELS,
            Check(
                "most objects fill a fair share of their box",
                "The polygons' x and y look out of order.",
                [Between("fill", 0.1, 1, mostly=0.7)],
            ),
            NOT_BLANK,
        ],
        ("name", "label", "size", "fill"),
    )

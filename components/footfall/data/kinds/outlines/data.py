"""The canonical form of outlines."""

from footfall.data.kinds._pictured import Pictured


class Outlines(Pictured):
    """A row an object; its group is its image. Its pictures are a padded crop, and its mask at full size.

    left, top, right and bottom are its tight box, in whole pixels. The mask covers just that box.
    `outline` is x, y, x, y, ... round the mask's largest part, from 0 to 1 across the crop.
    """

    kind = "outlines"
    measures = ("size", "fill", "brightness")


KIND = Outlines

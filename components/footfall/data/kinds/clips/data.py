"""The canonical form of clips."""

from footfall.data.kinds._pictured import Pictured


class Clips(Pictured):
    """A row a clip, with its number of `frames` and the `stride` between its scored windows.

    `about` has the frames' width, height and channels.
    """

    kind = "clips"
    measures = ("frames", "brightness", "motion")


KIND = Clips

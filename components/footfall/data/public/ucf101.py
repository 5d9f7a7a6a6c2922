"""YouTube clips of 101 actions. The publisher's archive is a RAR, so it is unpacked and added by path."""

from footfall.data.public import Public

PUBLIC = Public(
    "ucf101", "It is YouTube footage, with no licence of its own.", "Soomro, Zamir and Shah, UCF-101."
)

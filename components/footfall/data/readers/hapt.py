"""HAPT's continuous recordings, with labelled intervals. UCI HAR was cut from them."""

import re

import numpy as np

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.signals.assembly import Recording, assemble_signals
from footfall.data.kinds.signals.data import Signals
from footfall.data.reader import all_files, reader
from footfall.data.readers._smartphones import RATE, activities, split_of
from footfall.data.readers._text import named, numbers
from footfall.system.errors import DataError


@reader(
    "hapt",
    patterns=("acc_exp*.txt", "gyro_exp*.txt", "labels.txt", "activity_labels.txt"),
    together=all_files,
)
def read(files: list[SourceFile], source: Source) -> Signals:
    names = activities(files)
    intervals = numbers(
        named(files, "labels.txt"), ["experiment", "user", "activity", "start", "end"]
    ).astype(int)
    pieces = [
        match for file in files if (match := re.fullmatch(r"acc_(exp(\d+)_user(\d+))\.txt", file.path.name))
    ]
    if not pieces:
        raise DataError("There is no acc_expNN_userNN.txt. Add the publisher's whole archive or folder.")
    with_gyro = sum(f"gyro_{match[1]}.txt" in {file.path.name for file in files} for match in pieces)
    sensors = ("acc", "gyro") if with_gyro == len(pieces) else ("acc",)
    recordings = []
    for match in pieces:
        parts = [
            numbers(named(files, f"{sensor}_{match[1]}.txt"), list("xyz")).to_numpy() for sensor in sensors
        ]
        own = intervals[intervals["experiment"] == int(match[2])]
        if (
            len(set(map(len, parts))) > 1
            or own["end"].max() > len(parts[0])
            or not set(own["activity"]) <= set(names)
        ):
            raise DataError(
                f"{match[0]} does not fit labels.txt, or its gyroscope's file. Download them again."
            )
        # The publisher counts from 1, and includes the end.
        labelled = [(row.start - 1, row.end, names[row.activity]) for row in own.itertuples()]
        recordings.append(Recording(match[1], str(int(match[3])), np.hstack(parts), labelled))
    notes = []
    if 0 < with_gyro < len(pieces):
        notes.append(f"Only {with_gyro} of {len(pieces)} recordings have the gyroscope, so none uses it.")
    channels = [f"{sensor}_{axis}" for sensor in sensors for axis in "xyz"]
    return assemble_signals(recordings, RATE, channels, dense=True, split_of=split_of, notes=notes)

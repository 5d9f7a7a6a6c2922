"""UCI HAR's windows of 128 samples. Neighbouring ones overlap, so only a split by person is sound."""

import numpy as np

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.signals.assembly import Recording, assemble_signals
from footfall.data.kinds.signals.data import Signals
from footfall.data.reader import all_files, reader
from footfall.data.readers._smartphones import RATE, activities, split_of
from footfall.data.readers._text import named, numbers
from footfall.system.errors import DataError

CHANNELS = [f"{sensor}_{axis}" for sensor in ("body_acc", "body_gyro", "total_acc") for axis in "xyz"]
WINDOW = 128


@reader(
    "uci-har",
    patterns=("body_*.txt", "total_acc_*.txt", "y_t*.txt", "subject_t*.txt", "activity_labels.txt"),
    together=all_files,
)
def read(files: list[SourceFile], source: Source) -> Signals:
    names, recordings = activities(files), []
    for part in ("train", "test"):
        people, labels = (
            numbers(named(files, f"{n}_{part}.txt"), [n])[n].astype(int) for n in ("subject", "y")
        )
        signals = [
            numbers(named(files, f"{c}_{part}.txt"), list(map(str, range(WINDOW)))).to_numpy()
            for c in CHANNELS
        ]
        if len({len(column) for column in (people, labels, *signals)}) > 1 or not set(labels) <= set(names):
            raise DataError(
                f"The files of the {part} folder do not agree in rows or labels. Download them again."
            )
        recordings += [
            Recording(f"{part} {row + 1}", str(person), window, [(0, WINDOW, names[label])])
            for row, (person, label, window) in enumerate(
                zip(people, labels, np.stack(signals, -1), strict=True)
            )
        ]
    return assemble_signals(recordings, RATE, CHANNELS, dense=True, split_of=split_of)

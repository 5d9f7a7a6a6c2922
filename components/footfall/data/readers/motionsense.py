"""MotionSense's `ACTIVITY_TRIAL/sub_N.csv`. Acceleration is gravity plus the user's own."""

import re

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.signals.assembly import Recording, assemble_signals
from footfall.data.kinds.signals.data import Signals
from footfall.data.reader import all_files, reader
from footfall.system.errors import DataError

PATTERNS = ("sub_*.csv",)
RATE = 50.0
CHANNELS = [f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"]
ACTIVITIES = {
    "dws": "downstairs",
    "ups": "upstairs",
    "wlk": "walking",
    "jog": "jogging",
    "sit": "sitting",
    "std": "standing",
}


def split_of(person: str) -> str:
    return "test" if int(person) % 4 == 0 else "validation" if int(person) % 8 == 3 else "train"


@reader("motionsense", patterns=PATTERNS, together=all_files)
def read(files: list[SourceFile], source: Source) -> Signals:
    recordings = trials(files)
    width = min(trial.samples.shape[1] for trial in recordings)
    mixed = any(trial.samples.shape[1] > width for trial in recordings)
    notes = ["Some trials lack the gyroscope, so none uses it."] if mixed else []
    recordings = [trial._replace(samples=trial.samples[:, :width]) for trial in recordings]
    return assemble_signals(recordings, RATE, CHANNELS[:width], dense=True, split_of=split_of, notes=notes)


def trials(files: list[SourceFile]) -> list[Recording]:
    recordings = []
    for file in files:
        name = f"{file.path.parent.name}/{file.path.stem}"
        if not (parts := re.fullmatch(rf"({'|'.join(ACTIVITIES)})_\d+/sub_(\d+)", name)):
            raise DataError(f"{file.name} is not at ACTIVITY_TRIAL/sub_N.csv, so its activity is unknown.")
        try:
            table = pd.read_csv(file.path)
            gravity, own, turning = (
                table.filter([f"{n}.{axis}" for axis in "xyz"]).to_numpy(float)
                for n in ("gravity", "userAcceleration", "rotationRate")
            )
            samples = np.hstack([(gravity + own).reshape(len(table), 3), turning])
        except ValueError:
            raise DataError(
                f"{file.name} lacks numbers for gravity and userAcceleration. Use A_DeviceMotion_data."
            ) from None
        recordings.append(Recording(name, parts[2], samples, [(0, len(samples), ACTIVITIES[parts[1]])]))
    return recordings

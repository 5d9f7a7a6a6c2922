"""Weakly labelled sequences built from MotionSense: walking, with one other activity somewhere in it.

Every join is cross-faded, also between two stretches of walking, so that seams do not give the target away.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.signals.assembly import Recording, assemble_signals
from footfall.data.kinds.signals.data import Signals
from footfall.data.reader import all_files, reader
from footfall.data.readers import motionsense
from footfall.system.errors import DataError, UsageError

OPTIONS = ("targets",)  # how many of a sequence's slots hold its activity
TARGETS = ("jogging", "upstairs", "downstairs")
SEQUENCES, LENGTH, SLOTS, JITTER, FADE = 150, 2048, 8, 48, 16


@reader("motionsense-weak", patterns=motionsense.PATTERNS, options=OPTIONS, together=all_files)
def read(files: list[SourceFile], source: Source) -> Signals:
    if (targets := source.options.get("targets", 1)) not in range(1, SLOTS):
        raise UsageError(f"The option targets takes 1 to {SLOTS - 1}.")
    people: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for trial in sorted(motionsense.trials(files), key=lambda trial: trial.name):
        acceleration = trial.samples[:, :3]
        # By the mean of the total: aligning on the gravity columns leaves an offset that marks the target.
        upright = Rotation.align_vectors([[0, 1, 0]], [acceleration.mean(axis=0)])[0].apply(acceleration)
        people[trial.person][trial.labelled[0][2]].append(upright)
    sequences = [
        sequence for person, trials in people.items() for sequence in _sequences(person, trials, targets)
    ]
    return assemble_signals(
        sequences, motionsense.RATE, motionsense.CHANNELS[:3], dense=False, split_of=motionsense.split_of
    )


def _sequences(person: str, trials: dict[str, list[np.ndarray]], targets: int) -> Iterator[Recording]:
    random, time = np.random.default_rng([int(person), targets]), np.arange(LENGTH)
    for number in range(SEQUENCES):
        label, slots = TARGETS[number % len(TARGETS)], random.choice(SLOTS, targets, replace=False)
        edges = np.arange(SLOTS + 1) * (LENGTH // SLOTS) + np.pad(
            random.integers(-JITTER, JITTER + 1, SLOTS - 1), 1
        )
        rising = np.clip((time - edges[:, None] + (FADE + 1) / 2) / FADE, 0, 1)
        rising[0], rising[-1] = 1, 0
        samples = np.zeros((LENGTH, 3))
        for slot, weight in enumerate(rising[:-1] - rising[1:]):
            activity, size = label if slot in slots else "walking", np.count_nonzero(weight)
            if not (long_enough := [trial for trial in trials[activity] if len(trial) >= size]):
                raise DataError(f"Person {person} has no trial of {activity} with {size} samples.")
            trial = long_enough[random.integers(len(long_enough))]
            start = random.integers(len(trial) - size + 1)
            samples[weight > 0] += weight[weight > 0, None] * trial[start : start + size]
        truth = [(int(edges[slot]), int(edges[slot + 1])) for slot in sorted(slots)]
        yield Recording(
            f"person {person}, sequence {number + 1}", person, samples, [(0, LENGTH, label)], truth
        )

"""Activities in the user's terms: a table of signals in, a table of labelled intervals out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from footfall.data.kinds.signals.data import MOST_G, vectors
from footfall.data.kinds.signals.resampling import resample
from footfall.errors import DataError
from footfall.tasks import Predict, Tensors
from footfall.tasks.activity.stretches import Stretches, cut

STRONG = 0.6  # A place is reported if its evidence is at least this share of the strongest in its recording.


def all_outputs(examples: Stretches, predict: Predict) -> Tensors:
    parts = [predict(inputs) for inputs in examples.batches()]
    return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}


def everywhere(logits: Tensor, length: Tensor) -> Tensors:
    """The outputs of a model that does not say where: its one place is the whole stretch."""
    places = torch.stack([torch.zeros_like(length), length], 1)[:, None]
    return {"logits": logits, "places": places, "evidence": logits.log_softmax(1).amax(1, keepdim=True).exp()}


def intervals(
    table: pd.DataFrame,
    predict: Predict,
    rate: float,
    channels: Sequence[str],
    classes: Sequence[str],
    length: int,
    dense: bool,
) -> pd.DataFrame:
    """Rows of label, probability, start and end (seconds), for each `recording`.

    A long recording is read in pieces of the training length. With dense labels each piece has its own label.
    With weak ones the recording takes that of its strongest piece, and the intervals are where that was seen.
    """
    if missing := [column for column in ("time", *channels) if column not in table]:
        raise DataError(
            f"Signals need the columns time, {', '.join(channels)}. Missing: {', '.join(missing)}."
        )
    numbers = table[["time", *channels]].apply(pd.to_numeric, errors="coerce").astype(float)
    if table.empty or (numbers.isna() & table[numbers.columns].notna()).any(axis=None):
        raise DataError("Signals need at least two rows, and numbers for the time and the channels.")
    recording, names = pd.factorize(
        table.get("recording", np.zeros(len(table))), sort=True, use_na_sentinel=False
    )
    values = numbers.to_numpy()
    order = np.lexsort([values[:, 0], recording])
    parts = np.split(values[order], np.bincount(recording).cumsum()[:-1])
    called = map(str, names) if "recording" in table else ["The recording"]
    signals = [_regular(name, rows, rate, channels) for name, rows in zip(called, parts, strict=True)]

    end = np.cumsum(sizes := np.array([len(signal) for signal in signals]))
    whole = pd.DataFrame({"start": end - sizes, "end": end, "class": -1, "recording": np.arange(len(end))})
    short = (sizes < 2 * length) & (not dense)
    rows = pd.concat([whole[short], cut(whole[~short], length, length)]).sort_values("start")
    pieces = Stretches(np.concatenate(signals, dtype=np.float32), rows)
    spans = _merged((_each_piece if dense else _strongest)(pieces, all_outputs(pieces, predict)))

    of, began = spans["recording"].to_numpy(), np.array([rows[0, 0] for rows in parts])
    times = {
        edge: (began[of] + (spans[edge] - (end - sizes)[of]) / rate).round(6) for edge in ("start", "end")
    }
    spans = spans.assign(**times, label=np.take(classes, spans["label"]), recording=np.asarray(names)[of])
    return spans[[*table.filter(["recording"]), "label", "probability", "start", "end"]].reset_index(
        drop=True
    )


def _regular(name: str, rows: np.ndarray, rate: float, channels: Sequence[str]) -> np.ndarray:
    """From sorted rows of time and the channels."""
    samples = resample(name, rows[:, 0], rows[:, 1:], rate).samples
    if any(np.linalg.norm(samples[:, i : i + 3], axis=1).mean() > MOST_G for i in vectors(channels, "acc")):
        raise DataError(f"{name} looks like m/s². Give accelerations in g.")
    return samples


def _labelled(pieces: Stretches, outputs: Tensors) -> pd.DataFrame:
    probability, label = outputs["logits"].double().softmax(1).max(1)
    return pieces.table.assign(label=label.numpy(), probability=probability.numpy())


def _each_piece(pieces: Stretches, outputs: Tensors) -> pd.DataFrame:
    """A recording's last piece may overlap the one before, which keeps its own samples."""
    return _labelled(pieces, outputs).assign(start=pieces.table["end"].shift(fill_value=0))


def _strongest(pieces: Stretches, outputs: Tensors) -> pd.DataFrame:
    rows, evidence = _labelled(pieces, outputs), outputs["evidence"].numpy()
    strength = pd.Series(evidence.max(axis=1))
    best = strength.groupby(rows["recording"]).idxmax().to_numpy()[rows["recording"]]
    least = np.minimum(STRONG * strength, strength).to_numpy()[best]
    agrees = rows["label"].to_numpy() == rows["label"].to_numpy()[best]
    piece, look = np.nonzero((evidence >= least[:, None]) & agrees[:, None])
    start, end = (outputs["places"] + pieces.start[:, None, None]).numpy()[piece, look].T
    return rows.iloc[best[piece]].assign(start=start, end=end)


def _merged(spans: pd.DataFrame) -> pd.DataFrame:
    """Spans of one recording and label that touch become one."""
    spans = spans.sort_values("start", ignore_index=True)
    kind = spans[["recording", "label"]]
    new = (spans["start"] > spans["end"].cummax().shift()) | (kind != kind.shift()).any(axis=1)
    joined = {"recording": "first", "label": "first", "probability": "mean", "start": "min", "end": "max"}
    return spans.groupby(new.cumsum()).agg(joined)

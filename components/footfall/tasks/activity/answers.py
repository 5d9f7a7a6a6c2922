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
    found = []
    for name, rows in numbers.groupby(
        table.get("recording", np.zeros(len(table))), observed=True, dropna=False
    ):
        rows = rows.sort_values("time")
        called = str(name) if "recording" in table else "The recording"
        samples = resample(called, rows["time"].to_numpy(), rows[list(channels)].to_numpy(), rate).samples
        if any(
            np.linalg.norm(samples[:, i : i + 3], axis=1).mean() > MOST_G for i in vectors(channels, "acc")
        ):
            raise DataError(f"{called} looks like m/s². Give accelerations in g.")
        whole = pd.DataFrame({"start": [0], "end": len(samples), "class": -1})
        pieces = Stretches(
            samples.astype(np.float32),
            whole if not dense and len(samples) < 2 * length else cut(whole, length, length),
        )
        spans = _merged((_each_piece if dense else _strongest)(pieces, all_outputs(pieces, predict)))
        spans[["start", "end"]] = (rows["time"].iloc[0] + spans[["start", "end"]] / rate).round(6)
        found.append(spans.assign(label=np.take(classes, spans["label"]), recording=name))
    columns = [*table.filter(["recording"]), "label", "probability", "start", "end"]
    return pd.concat(found, ignore_index=True)[columns]


def _each_piece(pieces: Stretches, outputs: Tensors) -> pd.DataFrame:
    probability, label = outputs["logits"].double().softmax(1).max(1)
    end = pieces.table["end"]
    return pd.DataFrame(
        {"label": label, "probability": probability, "start": end.shift(fill_value=0), "end": end}
    )


def _strongest(pieces: Stretches, outputs: Tensors) -> pd.DataFrame:
    probability, label = outputs["logits"].double().softmax(1).max(1)
    evidence = outputs["evidence"]
    piece = evidence.amax(1).argmax()
    strong = (evidence >= min(STRONG * evidence.max(), evidence.max())) & (label == label[piece])[:, None]
    start, end = (outputs["places"] + pieces.start[:, None, None])[strong].T
    return pd.DataFrame(
        {"label": int(label[piece]), "probability": float(probability[piece]), "start": start, "end": end}
    )


def _merged(spans: pd.DataFrame) -> pd.DataFrame:
    """Spans of one label that touch become one."""
    spans = spans.sort_values("start")
    new = (spans["start"] > spans["end"].cummax().shift()) | (spans["label"] != spans["label"].shift())
    return spans.groupby(new.cumsum().to_numpy()).agg(
        {"label": "first", "probability": "mean", "start": "min", "end": "max"}
    )

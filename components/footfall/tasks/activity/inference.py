"""Activities in the user's terms: a table of signals in, a table of labelled intervals out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from footfall.data.kinds.signals.inputs import segments
from footfall.data.validation.checks import Limits
from footfall.system.errors import DataError
from footfall.tasks.activity.examples import SignalWindows, cut, predict_all
from footfall.tasks.base import Predict, Tensors

SHORTEST = 1.0  # seconds of signal that get a label
STRONG = 0.6  # A place is reported if its evidence is at least this share of the strongest in its recording.


def intervals(
    table: pd.DataFrame,
    predict: Predict,
    rate: float,
    channels: Sequence[str],
    classes: Sequence[str],
    length: int,
    dense: bool,
    limits: Limits,
) -> pd.DataFrame:
    """Rows of label, probability, start and end (seconds), for each `recording`.

    A long recording is read in pieces of the training length. With dense labels each piece has its own label.
    With weak ones the recording takes that of its strongest piece, and the intervals are where that was seen.
    No piece and no interval reaches across a gap.
    """
    samples, recorded, names = segments(table, rate, channels, min(SHORTEST, length / rate / 2), limits)
    whole = recorded.assign(segment=np.arange(len(recorded)), **{"class": -1})
    short = (whole["size"] < 2 * length) & (not dense)
    pieces = SignalWindows(
        samples, pd.concat([whole[short], cut(whole[~short], length, length)]).sort_values("start")
    )
    outputs = predict_all(pieces, predict)
    if outputs["logits"].isnan().any():
        raise DataError("These signals are far larger than any that the model knows. Check their units.")
    spans = _merged((_each_piece if dense else _strongest)(pieces, outputs))

    of = recorded.iloc[spans["segment"]].set_axis(spans.index)
    times = {edge: (of["time"] + (spans[edge] - of["start"]) / rate).round(6) for edge in ("start", "end")}
    spans = spans.assign(**times, label=np.take(classes, spans["label"]), recording=names[of["recording"]])
    return spans[[*table.filter(["recording"]), "label", "probability", "start", "end"]].reset_index(
        drop=True
    )


def _labelled(pieces: SignalWindows, outputs: Tensors) -> pd.DataFrame:
    probability, label = outputs["logits"].double().softmax(1).max(1)
    return pieces.table.assign(label=label.numpy(), probability=probability.numpy())


def _each_piece(pieces: SignalWindows, outputs: Tensors) -> pd.DataFrame:
    """A recording's last piece may overlap the one before, which keeps its own samples."""
    return _labelled(pieces, outputs).assign(start=pieces.table["end"].shift(fill_value=0))


def _strongest(pieces: SignalWindows, outputs: Tensors) -> pd.DataFrame:
    rows, evidence = _labelled(pieces, outputs), outputs["evidence"].numpy()
    strength = pd.Series(evidence.max(axis=1))
    best = strength.groupby(rows["recording"]).idxmax().to_numpy()[rows["recording"]]
    least = np.minimum(STRONG * strength, strength).to_numpy()[best]
    agrees = rows["label"].to_numpy() == rows["label"].to_numpy()[best]
    piece, look = np.nonzero((evidence >= least[:, None]) & agrees[:, None])
    places = (
        outputs["places"].clamp(min=0).minimum(pieces.length[:, None, None]) + pieces.start[:, None, None]
    )
    start, end = places.numpy()[piece, look].T
    return rows.iloc[best[piece]].assign(start=start, end=end, segment=rows["segment"].to_numpy()[piece])


def _merged(spans: pd.DataFrame) -> pd.DataFrame:
    """Spans of one segment and label that touch become one."""
    spans = spans.sort_values("start", ignore_index=True)
    kind = spans[["segment", "label"]]
    new = (spans["start"] > spans["end"].cummax().shift()) | (kind != kind.shift()).any(axis=1)
    joined = {"segment": "first", "label": "first", "probability": "mean", "start": "min", "end": "max"}
    return spans.groupby(new.cumsum()).agg(joined)

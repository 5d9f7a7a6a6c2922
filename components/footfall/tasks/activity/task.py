"""The activity task."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import torch
from pydantic import PositiveFloat, PositiveInt

from footfall.data.kinds.signals.data import Signals
from footfall.system.errors import UsageError
from footfall.tasks._classes import by_name
from footfall.tasks._padding import padded_size
from footfall.tasks.activity import inference
from footfall.tasks.activity.examples import SignalWindows, cut, predict_all, whole_window_outputs
from footfall.tasks.base import Predict, Scores, Task, Tensors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WINDOW = 2.56  # seconds; the literature's


class Activity(Task):
    name = "activity"
    kind = "signals"
    metric = "accuracy"
    higher_is_better = True
    simulation = "wearable"
    benchmark_seeds = 3

    rate: PositiveFloat
    channels: tuple[str, ...]
    classes: tuple[str, ...]
    dense: bool  # Labelled intervals are cut into windows; a weakly labelled recording is one example.
    length: PositiveInt  # samples in a window, or in a usual recording

    @classmethod
    def from_data(cls, data: Signals, settings: Mapping[str, Any]) -> Self:
        if set(settings) - {"length"}:
            raise UsageError(
                "Of the activity task, only task.length can be set. The rest belongs to the dataset."
            )
        known = data.labelled[(data.recordings["split"] == "train").to_numpy()[data.labelled["recording"]]]
        usual = (known["end"] - known["start"]).median() if len(known) else 1
        length = round(WINDOW * data.rate) if data.dense else 2 ** round(np.log2(usual))
        fields = {**data.metadata(), "classes": sorted(set(known["label"])), "length": length}
        return cls.parse({**fields, **settings}, "Task settings")

    def adapt_predictor(self, other: Self, predict: Predict) -> Predict | None:
        same = (self.rate, self.channels, self.dense) == (other.rate, other.channels, other.dense)
        return by_name(self.classes, other.classes, predict) if same else None

    def examples(self, data: Signals, groups: Collection[str], *, training: bool = False) -> SignalWindows:
        table = data.labelled.join(
            data.recordings[["name", "person"]].assign(group=data.group), on="recording"
        )
        table = table[table["group"].isin(groups)]
        table = table.assign(**{"class": pd.Index(self.classes).get_indexer(table["label"])})
        table = (
            table[table["class"] >= 0] if training else table
        )  # A draw may have a class that the task lacks.
        table = (cut(table, self.length, max(1, self.length // 2)) if self.dense else table).reset_index(
            drop=True
        )
        if training or self.dense:
            return SignalWindows(data.samples, table)
        example = table[["recording", "start"]].reset_index(names="example")
        truth = data.truth.merge(example, on="recording", suffixes=("", "_of_example"))
        truth[["start", "end"]] = truth[["start", "end"]].sub(truth["start_of_example"], axis=0)
        return SignalWindows(data.samples, table, truth[["example", "start", "end"]])

    def padded(self, inputs: Tensors, targets: Tensors) -> tuple[Tensors, Tensors]:
        size = inputs["signal"].shape[1]
        rows = torch.arange(self.length if self.dense else padded_size(size)).clamp(max=size - 1)
        return inputs | {"signal": inputs["signal"][:, rows]}, targets

    def score(self, examples: SignalWindows, predict: Predict, *, brief: bool = False) -> Scores:
        outputs, rows = predict_all(examples, predict), examples.table
        chosen = outputs["logits"].argmax(1).numpy()
        right = np.where(outputs["logits"].isnan().any(1), np.nan, chosen == rows["class"])
        table = pd.DataFrame(
            {"accuracy": right, "group": rows["group"], "person": rows["person"], "class": rows["label"]}
        )
        if brief:
            return Scores(table, ("class", "person"))
        said = pd.Series(self.classes).reindex(chosen).to_numpy()
        labels = table.groupby("class")["accuracy"].agg(["sum", "size"])
        claimed = pd.Series(said).value_counts().reindex(labels.index, fill_value=0)
        f1 = 2 * labels["sum"] / (labels["size"] + claimed)
        whole = {"macro_f1": f1.mean(), "worst_person": table.groupby("person")["accuracy"].mean().min()}
        if examples.truth is not None and len(examples.truth):
            example, start, end = torch.from_numpy(examples.truth.to_numpy(np.int64, copy=True)).T
            centres = outputs["places"].float().mean(2)[example]
            inside = (start[:, None] <= centres) & (centres < end[:, None])
            reported = inside.gather(1, outputs["evidence"].argmax(1)[example, None])[:, 0]
            whole["hit_rate"] = pd.Series(reported.numpy()).groupby(example.numpy()).any().mean()
            whole["stretches_visited"] = float(inside.any(1).float().mean())
        return Scores(table, ("class", "person"), whole)

    def baseline(self, data: Signals) -> tuple[str, Predict]:
        counts = torch.bincount(
            self.examples(data, data.names("train"), training=True).label, minlength=len(self.classes)
        )

        def commonest(inputs: Tensors) -> Tensors:
            return whole_window_outputs(counts.float().expand(len(inputs["length"]), -1), inputs["length"])

        return "the majority class", commonest

    def plots(self, examples: SignalWindows, predict: Predict) -> dict[str, "Figure"]:
        from footfall.tasks.activity import plots

        outputs = predict_all(examples, predict)
        return {
            "glimpses": plots.glimpses(examples, outputs, self.classes, self.rate),
            "confusion": plots.confusion(examples, outputs, self.classes),
        }

    def plot_answer(self, question: pd.DataFrame, answer: pd.DataFrame) -> "Figure":
        from footfall.tasks.activity import plots

        return plots.answer_plot(question, answer)

    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        return inference.intervals(
            table, predict, self.rate, self.channels, self.classes, self.length, self.dense, self.limits
        )

    def input_example(self, examples: SignalWindows, index: int) -> pd.DataFrame:
        signal = examples.batch(np.array([index]))[0]["signal"][0, : 2 * self.length].double()
        return pd.DataFrame(signal.numpy(), columns=self.channels).assign(
            time=np.arange(len(signal)) / self.rate
        )

"""The action task."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from footfall.data.kinds.clips import contract
from footfall.data.kinds.clips.data import Clips
from footfall.tasks._classes import by_name
from footfall.tasks._clips import ClipExamples, input_batches
from footfall.tasks.base import Predict, Scores, Task, Tensors, chunks, count_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHARES = (10, 25, 50, 75)  # percent of a clip
BATCH_SIZE = 16  # clips
CHECKS = (contract.NOT_STILLS, contract.NOT_BLANK, contract.NOT_FROZEN)


class Labelled(ClipExamples):
    def batch(self, indices: NDArray[np.int64]) -> tuple[Tensors, Tensors]:
        labels = torch.tensor(self.table["class"].to_numpy()[indices])
        return {"frames": self.frames(indices)}, {"label": labels}


class Action(Task):
    name = "action"
    kind = "clips"
    metric = "accuracy"
    higher_is_better = True
    simulation = "motion"

    width: PositiveInt
    height: PositiveInt
    channels: PositiveInt
    classes: tuple[str, ...]
    frames: int = Field(12, ge=2)  # taken from each clip

    @classmethod
    def from_data(cls, data: Clips, settings: Mapping[str, Any]) -> Self:
        classes = sorted(set(data.rows_of(data.names("train"))["label"]))
        return cls.parse({**settings, **data.about, "classes": classes}, "Task settings")

    def adapt_predictor(self, other: Self, predict: Predict) -> Predict | None:
        same = self.model_dump(exclude={"classes"}) == other.model_dump(exclude={"classes"})
        return by_name(self.classes, other.classes, predict) if same else None

    def spread(self, length: int | NDArray[np.int64]) -> NDArray[np.int64]:
        """The middle frame of each equal share of a clip, or of a column of clips."""
        return ((np.arange(self.frames) + 0.5) / self.frames * length).astype(np.int64)

    def examples(self, data: Clips, groups: Collection[str], *, training: bool = False) -> Labelled:
        rows = data.rows_of(groups)
        rows["class"] = pd.Index(self.classes).get_indexer(rows["label"])
        pictures = rows[["first"]].to_numpy() + self.spread(rows[["frames"]].to_numpy())
        return Labelled(data.store, rows, pictures)

    def score(self, examples: Labelled, predict: Predict, *, brief: bool = False) -> Scores:
        logits = torch.cat(
            [predict(examples.batch(indices)[0])["logits"] for indices in chunks(examples, BATCH_SIZE)]
        )
        right = np.where(
            logits.isnan().any(2), np.nan, logits.argmax(2).numpy() == examples.table[["class"]].to_numpy()
        )
        early = {f"accuracy_at_{share}": right[:, max(1, share * self.frames // 100) - 1] for share in SHARES}
        labels = {"group": examples.table["group"], "class": examples.table["label"]}
        return Scores(pd.DataFrame({"accuracy": right[:, -1], **early, **labels}), ("class",))

    def baseline(self, data: Clips) -> tuple[str, Predict]:
        counts = data.rows_of(data.names("train"))["label"].value_counts()[list(self.classes)]
        logits = torch.tensor(counts.to_numpy(), dtype=torch.float32)
        return "the majority class", lambda inputs: {"logits": logits.expand(*inputs["frames"].shape[:2], -1)}

    def plots(self, examples: Labelled, predict: Predict) -> dict[str, "Figure"]:
        from footfall.tasks.action import plots

        return {"clips": plots.clips(examples, predict, self.classes)}

    def plot_answer(self, question: pd.DataFrame, answer: pd.DataFrame) -> "Figure":
        from footfall.tasks.action import plots

        return plots.answer_plot(question, answer)

    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        """For each `clip`, its label and probability after each `share` of it. The last row is the answer."""
        parts, share = [], np.arange(1, self.frames + 1) / self.frames
        for names, frames in input_batches(
            table, (self.width, self.height, self.channels), self.spread, BATCH_SIZE, CHECKS, self.limits
        ):
            sure, said = predict({"frames": frames})["logits"].flatten(0, 1).softmax(1).max(1)
            rows = pd.DataFrame({"clip": names.repeat(self.frames), "share": np.tile(share, len(names))})
            parts.append(
                rows.assign(label=np.take(self.classes, said.numpy()), probability=sure.double().numpy())
            )
        return pd.concat(parts, ignore_index=True)

    def answer_size(self, table: pd.DataFrame, **options: Any) -> int:
        return count_of(table, "clip") * self.frames * 4

    def input_example(self, examples: Labelled, index: int) -> pd.DataFrame:
        return examples.input_example(index, [0, -1])

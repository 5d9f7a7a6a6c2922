"""What the tasks that name a class share."""

from collections.abc import Sequence

import torch

from footfall.tasks.base import Predict, Tensors


def by_name(ours: Sequence[str], theirs: Sequence[str], predict: Predict) -> Predict:
    """A model that knows other classes can still be asked. Naming one that is not ours is a wrong answer."""
    order = [*ours, *(name for name in theirs if name not in ours)]
    places = torch.tensor([order.index(name) for name in theirs])

    def translated(inputs: Tensors) -> Tensors:
        outputs = predict(inputs)
        logits = torch.full((*outputs["logits"].shape[:-1], len(order)), -torch.inf)
        return outputs | {"logits": logits.index_copy(-1, places, outputs["logits"])}

    return translated

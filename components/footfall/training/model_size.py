"""Refusing a model that could never be trained on this machine."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn

from footfall.system.errors import UsageError, is_out_of_memory

BYTES_A_WEIGHT = 24  # itself, its gradient, two moments, its average and the best so far
MAX_TENSORS = 5000


@contextmanager
def within_memory(model: str) -> Iterator[None]:
    """Weights are counted as they are declared, before they are drawn. So a huge model is refused at once."""
    sizes, builder = list[int](), threading.get_ident()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    too_large = (
        f"With these settings {model} is too large for {memory / 1e9:.0f} GB of memory. Choose smaller ones."
    )

    def count(module: nn.Module, name: str, weight: nn.Parameter) -> None:
        if threading.get_ident() == builder:
            sizes.append(weight.numel())
            if len(sizes) > MAX_TENSORS or BYTES_A_WEIGHT * sum(sizes) > memory:
                raise UsageError(too_large)

    try:
        with nn.modules.module.register_module_parameter_registration_hook(count):
            yield
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise UsageError(too_large) from None
        raise

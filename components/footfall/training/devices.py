"""Where a model runs."""

import torch

from footfall.errors import UsageError


def choose(wanted: str) -> torch.device:
    if wanted == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(wanted)
    if device.type == "cuda" and (device.index or 0) >= (found := torch.cuda.device_count()):
        raise UsageError(
            f"device={wanted} was asked for, but torch {torch.__version__} sees {found} GPUs. "
            "Use device=auto, or check the driver and the build of torch."
        )
    return device

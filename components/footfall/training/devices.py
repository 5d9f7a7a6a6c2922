"""Where a model runs, whose turn it is there, and how much of the device it uses."""

import logging
import resource
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import torch

from footfall.system.errors import UsageError
from footfall.system.locks import locked

log = logging.getLogger(__name__)


def choose(wanted: str) -> torch.device:
    if wanted == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(wanted)
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        raise UsageError(
            f"device={wanted} was asked for, but torch {torch.__version__} sees {count} GPUs. "
            "Use device=auto, or check the driver and the build of torch."
        )
    return device


_claimed: list[int] = []


@contextmanager
def claim_gpus(wanted: str, count: int = 1) -> Iterator[list[int]]:
    """GPUs that no other job of this user's has, the first made current. Within a claim, it is that claim."""
    if (device := choose(wanted)).type == "cpu" or _claimed:
        yield list(_claimed) if device.type == "cuda" else []
        return
    cards = list(range(torch.cuda.device_count())) if device.index is None else [device.index]
    if count > len(cards):
        raise UsageError(f"processes={count} needs as many GPUs, and device={wanted} has {len(cards)}.")
    names = [str(torch.cuda.get_device_properties(card).uuid) for card in cards]
    with (
        slots(Path.home() / ".cache/footfall/gpus", names, count) as taken,
        torch.cuda.device(cards[taken[0]]),
    ):
        _claimed.extend(cards[slot] for slot in taken)
        try:
            yield list(_claimed)
        finally:
            _claimed.clear()
            torch.cuda.empty_cache()


@contextmanager
def slots(folder: Path, names: Sequence[str], count: int) -> Iterator[list[int]]:
    """Wait until `count` of these are free. Those who wait take turns, so that no two each hold half."""
    taken: list[int] = []
    with ExitStack() as held:
        with locked(folder / f"turn-{min(names)}-{len(names)}"):
            for attempt in range(sys.maxsize):
                for slot in set(range(len(names))) - set(taken):
                    with suppress(BlockingIOError):
                        if len(taken) < count:
                            held.enter_context(locked(folder / names[slot], wait=False))
                            taken.append(slot)
                if len(taken) == count:
                    break
                if not attempt:
                    log.info("Waiting for a GPU that no other job has.")
                time.sleep(0.5)
        yield taken


class UsageMeter:
    """`device_use` is the share of the time that the GPU, or torch's cores, were busy."""

    def __init__(self, device: torch.device) -> None:
        self.device, self.samples = device, list[int]()
        self.began, self.worked, self.sampled = time.monotonic(), time.process_time(), 0.0
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(device)

    def sample(self) -> None:
        if self.device.type == "cuda" and time.monotonic() - self.sampled >= 1:
            self.sampled = time.monotonic()
            # NVML has errors of its own, and a partitioned card has no such figure.
            with suppress(Exception):
                self.samples.append(torch.cuda.utilization(self.device))

    def name(self) -> str:
        return torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "cpu"

    def figures(self) -> dict[str, float]:
        if self.device.type == "cuda":
            use = {"device_use": sum(self.samples) / len(self.samples) / 100} if self.samples else {}
            return use | {"peak_memory_mb": torch.cuda.max_memory_reserved(self.device) / 1e6}
        cores = (time.process_time() - self.worked) / (time.monotonic() - self.began)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return {"device_use": min(1, cores / torch.get_num_threads()), "peak_memory_mb": peak / 1e6}

"""Rivals are timed in turns, so that a busy moment slows both."""

import statistics
import time


def race(*rivals, rounds=7):
    """The median seconds of each callable, after a round to warm up."""
    times = [[] for _ in rivals]
    for _ in range(rounds + 1):
        for rival, own in zip(rivals, times, strict=True):
            began = time.perf_counter()
            rival()
            own.append(time.perf_counter() - began)
    return [statistics.median(own[1:]) for own in times]


def training_step(network, inputs, targets):
    def step():
        network.zero_grad()
        network.train().loss(*network.augment(inputs, targets), 0.5).backward()

    return step


def report(what, figure, detail=""):
    print(f"{what:<78}{figure:>10}  {detail}", flush=True)

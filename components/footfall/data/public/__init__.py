"""One module a public dataset, named after it, with a `PUBLIC` record."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from footfall.plugins import discovery


@dataclass(frozen=True)
class Public:
    format: str
    terms: str
    citation: str
    origin: str = ""  # a pinned address, under which
    files: Mapping[str, str] = field(default_factory=dict)  # these lie, each with `sha256:SUM` or `git:BLOB`
    # The literature's protocol, where it is not the dataset's own split: the data split anew for each fold,
    folds: Callable[[Any], Mapping[str, Any]] | None = None
    # and what it fixes about each task.
    protocol: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


def find(dataset: str) -> Public | None:
    module = discovery.submodules("data.public").get(dataset)
    return import_module(module).PUBLIC if module else None

"""Formats, public datasets, kinds, tasks and simulations are found by the names of their modules."""

import pkgutil
from importlib import import_module
from types import ModuleType

from footfall.errors import UsageError

ROOT = __name__.partition(".")[0]  # A stored model carries this package under another name.


def names(package: str) -> list[str]:
    """The members of a package such as `data.readers`, as users type them. None is imported."""
    found = pkgutil.iter_modules(import_module(f"{ROOT}.{package}").__path__)
    return sorted(module.name.replace("_", "-") for module in found if not module.name.startswith("_"))


def module_name(package: str, name: str, noun: str) -> str:
    if name not in names(package):
        raise UsageError(f"There is no {noun} {name!r}. Choose from {', '.join(names(package))}.")
    return f"{ROOT}.{package}.{name.replace('-', '_')}"


def load(package: str, name: str, noun: str) -> ModuleType:
    return import_module(module_name(package, name, noun))

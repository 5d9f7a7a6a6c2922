"""Finding models, readers, tasks and checks by name.

A plug-in is a module, and it provides each of its members that has a `plugin_kind` and a `name` of its own. Footfall's
own modules are searched in the same way as those in params.yaml, and those in the entry points `footfall.plugins`.
"""

import json
import os
import pkgutil
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from footfall.system.errors import UsageError, describe

ROOT = __name__.partition(".")[0]  # A stored model carries this package under another name,
CARRIED = "_plugins"  # and its plug-ins in this subpackage.
VARIABLE = "FOOTFALL_PLUGINS"  # Child processes inherit a workspace's plug-ins through it.
# For each kind, the package of the built-in ones, and the submodule that is searched in each of its packages.
KINDS = {
    "model": ("models", "config"),
    "task": ("tasks", "task"),
    "format": ("data.readers", ""),
    "check": ("data.kinds", "contract"),
}


class Plugins(NamedTuple):
    members: dict[tuple[str, str], Any]  # by kind and name
    faults: list[str]  # a sentence for each module that could not be used


def variables(folder: Path, modules: Sequence[str]) -> dict[str, str]:
    """The environment in which a process uses these modules, from `folder` or from Python's path."""
    return {VARIABLE: json.dumps([str(folder), list(modules)]) if modules else ""}


def find(kind: str, name: str) -> Any:
    if member := external().members.get((kind, name)):
        return member
    modules = builtin_modules(kind)
    for module in [modules[name]] if name in modules else modules.values() if kind == "model" else []:
        if member := _members(module).get((kind, name)):
            return member
    advice = " ".join(external().faults) or f"Choose from {', '.join(names(kind))}."
    raise UsageError(f"There is no {kind} {name!r}. {advice}")


def names(kind: str) -> list[str]:
    return sorted([*builtin_names(kind), *(name for own, name in external().members if own == kind)])


def builtin_names(kind: str) -> list[str]:
    """Only models share a module, and so must be imported to be named. Their configs are light."""
    modules = builtin_modules(kind)
    return (
        sorted(name for module in modules.values() for _, name in _members(module))
        if kind == "model"
        else list(modules)
    )


def module_of(kind: str, name: str) -> str:
    """A built-in task or reader is not imported for this, which keeps a quiet night quick."""
    return builtin_modules(kind).get(name) or str(find(kind, name).__module__)


@cache
def builtin_modules(kind: str) -> dict[str, str]:
    package, inner = KINDS[kind]
    modules = submodules(package, packages_only=bool(inner))
    return {name: f"{module}.{inner}".rstrip(".") for name, module in modules.items()}


def submodules(package: str, *, packages_only: bool = False) -> dict[str, str]:
    """The public members of one of our packages, such as `data.public`, by the names that users type."""
    listed = pkgutil.iter_modules(import_module(f"{ROOT}.{package}").__path__)
    return {
        module.name.replace("_", "-"): f"{ROOT}.{package}.{module.name}"
        for module in listed
        if not module.name.startswith("_") and (module.ispkg or not packages_only)
    }


def importable_name(module: str) -> str:
    """The name under which this copy of the package, which may be a stored model's, imports a module."""
    if ROOT == "footfall":
        return module
    top, dot, rest = module.partition(".")
    return f"{ROOT}{dot}{rest}" if top == "footfall" else f"{ROOT}.{CARRIED}.{module}"


def external() -> Plugins:
    """What is not built in. A module that fails leaves the others in use."""
    return _external(os.environ.get(VARIABLE, ""))


@cache
def _external(setting: str) -> Plugins:
    folder, listed = json.loads(setting) if setting else ("", [])
    if folder and folder not in sys.path:
        sys.path.append(folder)  # last, so that a user's own torch.py hides nothing
    plugins = Plugins({}, [])
    for module in dict.fromkeys(
        [*listed, *(point.module for point in entry_points(group="footfall.plugins"))]
    ):
        try:
            for key, member in _load(module, folder).items():
                if key[1] in builtin_names(key[0]) or plugins.members.setdefault(key, member) is not member:
                    raise UsageError(f"there is a {key[0]} named {key[1]!r} already")
        except Exception as error:
            cause = str(error).rstrip(".") if isinstance(error, UsageError) else describe(error)
            plugins.faults.append(f"The plug-in {module} cannot be used: {cause}.")
    return plugins


def _load(module: str, folder: str) -> dict[tuple[str, str], Any]:
    top = module.partition(".")[0]
    own, imported = PathFinder.find_spec(top, [folder]) if folder else None, find_spec(top)
    if own and own.origin and imported and imported.origin != own.origin:
        raise UsageError(f"Python has another module named {top}, so give yours another name")
    inner = [
        f"{module}.{name}"
        for _, name in KINDS.values()
        if name and hasattr(import_module(module), "__path__")
    ]
    members = {
        key: each for name in (module, *filter(find_spec, inner)) for key, each in _members(name).items()
    }
    members = {key: each for key, each in members.items() if not each.__module__.startswith(f"{ROOT}.")}
    if not members:
        raise UsageError("it holds no Config or Task with a `name`, no reader and no check")
    return members


def _members(module: str) -> dict[tuple[str, str], Any]:
    return {
        (member.plugin_kind, member.name): member
        for member in vars(import_module(module)).values()
        if not isinstance(member, ModuleType)
        and "name" in getattr(member, "__dict__", ())
        and isinstance(getattr(member, "plugin_kind", None), str)
    }

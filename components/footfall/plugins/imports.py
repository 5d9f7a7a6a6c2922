"""The code that a module needs, from reading its imports without running them."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module, metadata
from importlib.util import decode_source, find_spec, resolve_name
from pathlib import Path

ROOT = "footfall"
DISTRIBUTIONS = {
    "PIL": "pillow",
    "ruamel": "ruamel.yaml",
}  # Others are named as they are imported, or are looked up.


@dataclass(frozen=True)
class Module:
    name: str
    is_package: bool
    source: str

    @property
    def path(self) -> str:
        """From the folder that holds its top-level package."""
        return self.name.replace(".", "/") + ("/__init__.py" if self.is_package else ".py")

    @property
    def is_builtin(self) -> bool:
        return self.name.partition(".")[0] == ROOT


@dataclass(frozen=True)
class Closure:
    modules: list[Module]  # Footfall's and the plug-ins'
    requirements: list[str]  # pinned, for the rest


def closure(roots: Iterable[str], skip: Callable[[str], object] = lambda module: False) -> Closure:
    """Imports within functions count too. Those for type checkers do not."""
    waiting, modules, requirements = list(roots), dict[str, Module](), set[str]()
    own = {ROOT, *(root.partition(".")[0] for root in waiting)}
    while waiting:
        top = (name := waiting.pop()).partition(".")[0]
        if name in modules or top in sys.stdlib_module_names or top == "footfall_flows" or skip(name):
            continue
        if top not in own and (requirement := _requirement(top)):
            requirements.add(requirement)
        elif module := read(name):
            modules[name] = module
            waiting += [name.rpartition(".")[0] or top, *_imported(module)]
    return Closure([modules[name] for name in sorted(modules)], sorted(requirements))


@cache
def read(name: str) -> Module | None:
    """A module is read once, so that a job stores the code that it ran, even if the file is edited meanwhile."""
    top, *inner = name.split(".")
    if not (spec := find_spec(top)):
        return None
    stems = [Path(folder, *inner) for folder in spec.submodule_search_locations or ()]
    files = [
        file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()
    ]
    if not stems and not inner and str(spec.origin).endswith(".py"):
        files = [Path(str(spec.origin))]
    if files:
        return Module(name, files[0].name == "__init__.py", decode_source(files[0].read_bytes()))
    return Module(name, True, "") if any(stem.is_dir() for stem in stems) else None


def runtime_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, without what lies under `if TYPE_CHECKING`."""
    yield node
    for_checkers = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if isinstance(node, ast.If) and for_checkers else ast.iter_child_nodes(node):
        yield from runtime_nodes(child)


@cache
def _imported(module: Module) -> list[str]:
    """Names that may be modules. Footfall's public names stand for the modules that hold them."""
    package = module.name if module.is_package else module.name.rpartition(".")[0]
    names, aliases, attributes = [], set(), []
    for node in runtime_nodes(ast.parse(module.source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
            aliases |= {a.asname or ROOT for a in node.names if a.name.partition(".")[0] == ROOT}
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            attributes.append((node.value.id, node.attr))
    names += [f"{ROOT}.{attribute}" for owner, attribute in attributes if owner in aliases]
    public = {
        f"{ROOT}.{name}": resolve_name(where, ROOT) for name, where in import_module(ROOT)._MODULES.items()
    }
    return [public.get(name, name) for name in names] + (
        list(public.values()) if f"{ROOT}.*" in names else []
    )


@cache
def _requirement(top: str) -> str | None:
    """None for a module that no installed distribution provides, such as a helper beside a plug-in."""
    with suppress(metadata.PackageNotFoundError):
        return _pinned(DISTRIBUTIONS.get(top, top.replace("_", "-")))
    providers = metadata.packages_distributions().get(top)
    return _pinned(providers[0]) if providers else None


def _pinned(distribution: str) -> str:
    """A local label, as in 2.13.0+cpu, names a build that an index does not offer."""
    return f"{distribution}=={metadata.version(distribution).partition('+')[0]}"

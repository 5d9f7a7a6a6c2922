"""The code that a module runs: its imports within this package, followed without running them."""

import hashlib
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parent
IMPORT = re.compile(r"^\s*(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+)(?: as \w+)?$)", re.MULTILINE)
DISTRIBUTIONS = {
    "PIL": "pillow",
    "great_expectations": "great-expectations",
    "huggingface_hub": "huggingface-hub",
    "ruamel": "ruamel.yaml",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
}


def _file(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return next((file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()), None)


@cache
def closure(*modules: str) -> tuple[list[Path], list[str]]:
    """The files that `modules` need from this package, and pinned requirements for the rest."""
    files: set[Path] = set()
    libraries = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        top = module.partition(".")[0]
        if top != PACKAGE.name:
            libraries.add(top)
        elif (file := _file(module)) and file not in files:
            files.add(file)
            waiting.append(module.rpartition(".")[0] or top)
            for origin, members, plain in IMPORT.findall(file.read_text(encoding="utf-8")):
                waiting += [origin or plain, *(f"{origin}.{name}" for name in re.findall(r"\w+", members))]
    wanted = sorted(DISTRIBUTIONS.get(name, name) for name in libraries - sys.stdlib_module_names)
    # A local label, as in 2.13.0+cpu, names a build that an index does not offer.
    return sorted(files), [f"{name}=={version(name).partition('+')[0]}" for name in wanted]


def fingerprint(*modules: str) -> str:
    """Changes when the code that `modules` run does, or the version of a library that they import."""
    files, requirements = closure(*modules)
    digest = hashlib.sha256(" ".join(requirements).encode())
    for file in files:
        digest.update(file.relative_to(PACKAGE).as_posix().encode() + file.read_bytes())
    return digest.hexdigest()[:16]

"""Importing the code that a stored model carries.

Python cannot unload a module, and a model may import more of its package at any time. So each distinct package is
kept in the workspace and imported once, under a name made from its content. Versions with the same code share it.
"""

import hashlib
import importlib
import importlib.util
import os
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from footfall.config.workspace import Workspace
from footfall.system import errors
from footfall.system.files import replacing

_importing = threading.Lock()


def install(workspace: Workspace, files: Mapping[str, bytes]) -> Path:
    """The folder of the package among a model's files. Whatever is missing or damaged there is written again."""
    code = {
        path: content for path, content in files.items() if path.startswith("code/") and path.endswith(".py")
    }
    digest = hashlib.sha256(os.fsencode(workspace.root) + repr(code).encode()).hexdigest()
    package = workspace.state / "code" / f"footfall_{digest[:16]}"
    for path, content in code.items():
        stored_name, _, inner = path.removeprefix("code/").partition("/")
        file, renamed = package / inner, content.replace(stored_name.encode(), package.name.encode())
        if not file.is_file() or file.read_bytes() != renamed:
            with replacing(file) as copy:
                copy.write(renamed)
            importlib.invalidate_caches()
    return package


def import_from(package: Path, module: str) -> ModuleType:
    with _importing:
        if package.name not in sys.modules:
            spec = importlib.util.spec_from_file_location(package.name, package / "__init__.py")
            assert spec
            assert spec.loader
            spec.loader.exec_module(root := importlib.util.module_from_spec(spec))
            sys.modules[package.name] = root
            sys.modules[f"{package.name}.system.errors"] = errors  # so that we can catch what it raises
        return importlib.import_module(f"{package.name}.{module}")

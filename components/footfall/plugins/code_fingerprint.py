"""A hash of the code and libraries that can change a result, and of nothing else."""

import ast
import re
from functools import cache

from footfall.plugins import imports
from footfall.system.records import short_hash

# Plumbing, pictures and a stored model's answers have no part in reading data or in training on it.
NEUTRAL_MODULES = re.compile(r"footfall(\.(system|config|plugins)(\..*)?|\.tasks\..*(plots|inference))?")
NEUTRAL_LIBRARIES = ("pydantic==",)


def code_that_matters(*modules: str) -> imports.Closure:
    code = imports.closure(modules, skip=NEUTRAL_MODULES.fullmatch)
    return imports.Closure(
        [module for module in code.modules if _statements(module.source)],
        [requirement for requirement in code.requirements if not requirement.startswith(NEUTRAL_LIBRARIES)],
    )


def fingerprint(*modules: str) -> str:
    code = code_that_matters(*modules)
    return short_hash(
        [code.requirements, {module.name: _statements(module.source) for module in code.modules}]
    )


@cache
def _statements(source: str) -> str:
    """The code without its comments, docstrings and layout."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        if documented and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return ast.unparse(tree)

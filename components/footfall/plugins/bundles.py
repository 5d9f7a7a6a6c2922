"""Code that travels: inside a stored model, or to a worker."""

import ast
from collections.abc import Iterable

from footfall.plugins import imports
from footfall.plugins.discovery import CARRIED
from footfall.plugins.imports import ROOT, Module


def plugin_files(roots: Iterable[str]) -> dict[str, str]:
    """The source of whatever these modules need that is neither Footfall nor a library, by its path."""
    modules = imports.closure(roots, skip=lambda name: name.partition(".")[0] == ROOT).modules
    return {module.path: module.source for module in modules}


def as_package(modules: list[Module], package: str) -> dict[str, str]:
    """The files of one package that holds all these modules, with their imports of each other rewritten."""
    tops = {module.name.partition(".")[0] for module in modules}
    new_names = {top: package if top == ROOT else f"{package}.{CARRIED}.{top}" for top in tops}
    files = {f"{CARRIED}/__init__.py": ""} if tops != {ROOT} else {}
    for module in modules:
        path = module.path.removeprefix(f"{ROOT}/") if module.is_builtin else f"{CARRIED}/{module.path}"
        files[path] = _rewritten(module.source, new_names)
    return files


def _rewritten(source: str, new_names: dict[str, str]) -> str:
    lines = source.encode().splitlines(keepends=True)  # ast counts columns in bytes.
    statements = [
        node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    for node in sorted(statements, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        assert node.end_lineno
        before, after = (
            lines[node.lineno - 1][: node.col_offset],
            lines[node.end_lineno - 1][node.end_col_offset :],
        )
        lines[node.lineno - 1 : node.end_lineno] = [before + _redirected(node, new_names).encode() + after]
    return b"".join(lines).decode()


def _redirected(node: ast.Import | ast.ImportFrom, new_names: dict[str, str]) -> str:
    def renamed(module: str) -> str:
        top, dot, rest = module.partition(".")
        return new_names.get(top, top) + dot + rest

    if isinstance(node, ast.ImportFrom):
        module = node.module if node.level else renamed(node.module or "")
        return ast.unparse(ast.ImportFrom(module, node.names, node.level))
    statements = []
    for alias in node.names:
        statements.append(f"import {renamed(alias.name)}" + (f" as {alias.asname}" if alias.asname else ""))
        if not alias.asname and (top := alias.name.partition(".")[0]) in new_names:  # `import a.b` binds a.
            statements.append(f"import {new_names[top]} as {top}")
    return "; ".join(statements)

"""Markdown in which users' names stay text."""

import re
from collections.abc import Iterable, Sequence


def text(value: object) -> str:
    """Escape whatever could start a link, a tag, emphasis, a formula or a table cell."""
    return re.sub(r"([\\`*_\[\]<>|#~$&!]|(?<=\w):(?=//)|(?<=www)\.)", r"\\\1", " ".join(str(value).split()))


def number(value: object) -> object:
    return f"{value:.4g}" if isinstance(value, float) else value


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [" | ".join(text(number(cell)) for cell in row) for row in (header, *rows)]
    lines.insert(1, " | ".join("---" for _ in header))
    return "\n".join(f"| {line} |" for line in lines)

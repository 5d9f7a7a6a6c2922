"""What commands show: results on standard output, progress on standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from footfall.markup import number


@dataclass(frozen=True)
class Result:
    """The same answer for a program and for a person."""

    document: Mapping[str, Any]
    text: str
    status: int = 0

    def show(self, as_json: bool) -> None:
        # JSON has no NaN.
        plain = json.loads(json.dumps(self.document, default=str), parse_constant=lambda _: None)
        if shown := json.dumps(plain, indent=1) if as_json else self.text:
            print(shown, file=sys.__stdout__, flush=True)


def columns(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(number("" if cell is None else cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Call what this yields with the steps done and their total. It draws only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
    ) as bars:
        bar = bars.add_task(title, total=None)
        yield lambda done, total: bars.update(bar, completed=done, total=total)

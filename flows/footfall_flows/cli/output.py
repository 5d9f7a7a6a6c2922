"""What commands show: results on standard output, progress on standard error."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from footfall.system.markup import number


@dataclass(frozen=True)
class Result:
    """The same answer for a program and for a person. `document` may hold records."""

    document: Any
    text: str
    status: int = 0

    def show(self, as_json: bool) -> None:
        # JSON has no NaN.
        plain = json.loads(json.dumps(self.document, default=_plain), parse_constant=lambda _: None)
        if shown := json.dumps(plain, indent=1) if as_json else self.text:
            with suppress(BrokenPipeError):  # Its reader, such as `head`, has seen enough.
                print(shown, flush=True)


def _plain(value: Any) -> Any:
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)


def columns(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(number("" if cell is None else cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


class StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up each time, as the progress bar replaces it


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """It draws only on a terminal, and only while something is in progress."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bars = Progress(console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False)
    bar = bars.add_task("")

    def update(title: str, done: int, total: int) -> None:
        bars.update(bar, description=title, completed=done, total=total)
        bars.start() if done < total else bars.stop()

    try:
        yield update
    finally:
        bars.stop()

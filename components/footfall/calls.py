"""Calling a function in a child process, which has its own memory, environment and imports.

Its result or exception comes back through a pipe, and so do its log records and whatever it reports meanwhile.
"""

import logging
import multiprocessing
import pickle
import pkgutil
import signal
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from threading import Lock
from typing import Any

from footfall import child_process, environment
from footfall.errors import FootfallError, explained

_parent: Connection | None = None
_sending = Lock()


class ProcessDied(FootfallError):
    """The child ended without an answer."""


def call(
    function: str,
    *arguments: Any,
    meanwhile: Callable[[], object] = bool,
    on_report: Callable[..., object] | None = None,
    **options: Any,
) -> Any:
    """`function` is `module:name`, so that only the child imports it. `options` are Popen's."""
    ours, theirs = multiprocessing.Pipe()
    with ours:
        with theirs:
            child = child_process.start(__name__, str(theirs.fileno()), pass_fds=[theirs.fileno()], **options)
        try:
            ours.send((function, arguments))
            meanwhile()
            return _answer(ours, on_report)
        except (EOFError, ConnectionError) as error:
            if error.__cause__:  # It is the function's own.
                raise
            status = child.wait()
            cause = "was killed, probably for lack of memory" if status == -signal.SIGKILL else "crashed"
            raise ProcessDied(f"Its process {cause} (status {status}).") from None
        finally:
            child_process.stop(child)


def report(*values: Any) -> None:
    """Hand these to the parent's `on_report`."""
    _send("report", values)


def _answer(pipe: Connection, on_report: Callable[..., object] | None) -> Any:
    while True:
        match pipe.recv():
            case "log", record:
                if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                    logger.handle(record)
            case "report", values if on_report:
                on_report(*values)
            case "error", (error, trace):
                raise error from RuntimeError(f"In the child process:\n{trace}")
            case "result", value:
                return value


def _send(kind: str, value: Any) -> None:
    if _parent:
        with _sending:
            _parent.send((kind, value))


class _ToParent(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = {"name": record.name, "levelno": record.levelno, "levelname": record.levelname}
        _send("log", logging.makeLogRecord(fields | {"msg": record.getMessage()}))


def _picklable(error: Exception) -> Exception:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(repr(error))
    return error


def _serve(pipe: Connection) -> None:
    global _parent
    _parent, log = pipe, logging.getLogger("footfall")
    log.addHandler(_ToParent())
    log.setLevel(logging.INFO)
    log.propagate = False
    environment.prepare()
    try:
        with explained():
            function, arguments = pipe.recv()
            result = pkgutil.resolve_name(function)(*arguments)
        _send("result", result)
    except Exception as error:
        _send("error", (_picklable(error), traceback.format_exc()))


if __name__ == "__main__":
    from footfall import calls  # Under this name, `report` is the one that other modules import.

    calls._serve(Connection(int(sys.argv[1])))

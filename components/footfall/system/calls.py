"""Calling functions in child processes, which have their own memory, environment and imports.

A function is named as `module:name`, so that only the child imports it. Its result or exception comes back through a
pipe, and so do its log records and whatever it reports meanwhile.
"""

import gc
import logging
import multiprocessing
import pickle
import pkgutil
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from threading import Lock
from typing import Any, Self

from footfall.system import child_process
from footfall.system.errors import FootfallError, describe, place_in_users_code, user_errors

Reporter = Callable[..., object]
INTERRUPTED_SECONDS = 10  # that a child has to tidy up after Ctrl-C
_parent: Connection | None = None
_sending = Lock()


class ProcessDied(FootfallError):
    """The child ended without an answer."""


class ChildProcess:
    """It takes one call at a time, until the `with` block ends. `preload` names modules to import at once."""

    def __init__(self, env: Mapping[str, str] | None = None, preload: Sequence[str] = ()) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        with theirs:  # What the child prints must not mix with a command's JSON.
            pipe = theirs.fileno()
            self.process = child_process.start(
                __name__, str(pipe), *preload, env=env, pass_fds=[pipe], stdout=2
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.pipe.close()
        interrupted = isinstance(error, KeyboardInterrupt)
        child_process.stop(self.process, INTERRUPTED_SECONDS * interrupted, signal.SIGINT)

    def call(self, function: str, *arguments: Any, on_report: Reporter | None = None) -> Any:
        self.submit(function, arguments)
        while not (answer := self.receive(on_report)):
            pass
        return answer[0]

    def submit(self, function: str, arguments: Sequence[Any]) -> None:
        with suppress(ConnectionError):  # `receive` says how it died.
            self.pipe.send_bytes(pickle.dumps((function, arguments)))

    def receive(self, on_report: Reporter | None) -> list[Any]:
        """Handle one message. The list holds the result, if that was it."""
        try:
            kind, value = pickle.loads(self.pipe.recv_bytes())
        except (EOFError, ConnectionError):
            status = self.process.wait()
            cause = "was killed, probably for lack of memory" if status == -signal.SIGKILL else "crashed"
            raise ProcessDied(f"Its process {cause} (status {status}).") from None
        if kind == "error":
            raise value[0] from RuntimeError(f"In the child process:\n{value[1]}")
        if kind == "log" and (logger := logging.getLogger(value.name)).isEnabledFor(value.levelno):
            logger.handle(value)
        if kind == "report" and on_report:
            on_report(*value)
        return [value] if kind == "result" else []


def call(
    function: str, *arguments: Any, env: Mapping[str, str] | None = None, on_report: Reporter | None = None
) -> Any:
    """One call, in a process of its own."""
    with ChildProcess(env) as child:
        return child.call(function, *arguments, on_report=on_report)


def call_each(
    function: str,
    arguments: Sequence[Sequence[Any]],
    processes: int,
    env: Mapping[str, str] | None = None,
    on_report: Reporter | None = None,
) -> Iterator[tuple[int, Any]]:
    """Each call's index and result, as it ends. The first failure stops them all."""
    waiting, busy = list(enumerate(arguments)), dict[Any, tuple[ChildProcess, int]]()
    with ExitStack() as stack:
        idle = [stack.enter_context(ChildProcess(env)) for _ in range(min(processes, len(waiting)))]
        while waiting or busy:
            while waiting and idle:
                child, (index, given) = idle.pop(), waiting.pop(0)
                child.submit(function, given)
                busy[child.pipe] = child, index
            for pipe in wait(list(busy)):
                if answer := busy[pipe][0].receive(on_report):
                    child, index = busy.pop(pipe)
                    idle.append(child)
                    yield index, answer[0]


def report(*values: Any) -> None:
    """Hand these to the parent's `on_report`, if this is such a child."""
    _send("report", values)


def _send(kind: str, value: Any) -> None:
    if _parent:
        with _sending, suppress(ConnectionError):
            _parent.send_bytes(pickle.dumps((kind, value)))


class _ToParent(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = {"name": record.name, "levelno": record.levelno, "levelname": record.levelname}
        _send("log", logging.makeLogRecord(fields | {"msg": record.getMessage()}))


def _portable(error: Exception) -> Exception:
    """The parent can rebuild our own errors and Python's, without importing anything."""
    if not isinstance(error, FootfallError) and place_in_users_code(error):
        return FootfallError(f"A plug-in failed with {describe(error)}.")
    if type(error).__module__.partition(".")[0] in ("footfall", "builtins"):
        with suppress(Exception):
            pickle.loads(pickle.dumps(error))
            return error
    return RuntimeError(f"{type(error).__name__}: {error}")


def _serve(pipe: Connection, preload: Sequence[str]) -> None:
    global _parent
    _parent, log = pipe, logging.getLogger("footfall")
    log.addHandler(_ToParent())
    log.setLevel(logging.INFO)
    log.propagate = False
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        gc.disable()  # Importing makes little garbage, and looking for it takes a fifth of the time.
        for module in preload:
            pkgutil.resolve_name(module)
        gc.freeze()
        gc.enable()
        while message := pipe.recv_bytes():
            try:
                with user_errors():
                    function, arguments = pickle.loads(message)
                    _send("result", pkgutil.resolve_name(function)(*arguments))
            except Exception as error:
                _send("error", (_portable(error), traceback.format_exc()))


if __name__ == "__main__":
    from footfall.system import calls  # Under this name, `report` is the one that other modules import.

    calls._serve(Connection(int(sys.argv[1])), sys.argv[2:])

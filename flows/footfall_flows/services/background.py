"""Something that goes on until it is stopped."""

import threading
from collections.abc import Callable
from contextlib import ExitStack


class Service(ExitStack):
    """Stop it with `close`, or by leaving its `with` block. `url` is where it answers, if anywhere."""

    def __init__(self) -> None:
        super().__init__()
        self.url = ""
        self._stopping, self._failure = threading.Event(), list[BaseException]()

    def start_thread(self, function: Callable[[], object], stop: Callable[[], object] = bool) -> None:
        """The service ends if `function` does."""

        def run() -> None:
            try:
                function()
            except BaseException as error:
                self._failure.append(error)
            self._stopping.set()

        (thread := threading.Thread(target=run, daemon=True)).start()
        for undo in (thread.join, stop, self._stopping.set):  # They are called in reverse.
            self.callback(undo)

    def repeat(self, function: Callable[[], object], seconds: float) -> None:
        def loop() -> None:
            while not self._stopping.wait(seconds):
                function()

        self.start_thread(loop)

    def wait(self) -> None:
        """Until it is closed. If it fails, that is raised here."""
        self._stopping.wait()
        if self._failure:
            raise self._failure[0]

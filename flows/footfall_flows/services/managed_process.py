"""A process that is started again when it dies."""

import logging
import subprocess
import time
from collections.abc import Sequence
from typing import Any

from footfall.config.workspace import Workspace
from footfall.system import child_process
from footfall.system.errors import FootfallError

log = logging.getLogger("footfall")
LOG_BYTES = 5 * 2**20
DEATHS, WITHIN_SECONDS = 5, 60  # More than this is a fault that a restart does not cure.


class ManagedProcess:
    def __init__(self, workspace: Workspace, name: str, command: Sequence[str], **options: Any) -> None:
        """`command` is a module and its arguments, and `options` are Popen's."""
        self.workspace, self.name, self.command, self.options = workspace, name, command, options
        self.log = workspace.state / "logs" / f"{name}.log"
        self.log.parent.mkdir(exist_ok=True)
        self.deaths: list[float] = []
        self.process = self._start()

    def _start(self) -> subprocess.Popen[bytes]:
        with self.log.open("a") as output:
            return child_process.start(
                *self.command,
                cwd=self.workspace.state,
                stdout=output,
                stderr=output,
                **self.options,
            )

    def restart_if_dead(self) -> None:
        if self.log.exists() and self.log.stat().st_size > LOG_BYTES:
            self.log.write_bytes(self.log.read_bytes()[-LOG_BYTES // 2 :])
        if self.process.poll() is None:
            return
        child_process.stop(self.process)
        now = time.monotonic()
        self.deaths = [*(death for death in self.deaths if now - death < WITHIN_SECONDS), now]
        if len(self.deaths) >= DEATHS:
            raise FootfallError(f"{self.name} keeps stopping. See why in {self.log}.")
        log.warning("%s stopped with status %d, and is being restarted.", self.name, self.process.returncode)
        self.process = self._start()

    def stop(self) -> None:
        child_process.stop(self.process, grace=8)

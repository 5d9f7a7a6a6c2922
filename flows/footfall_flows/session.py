"""A client's hold on one workspace: its servers, and the processes that work for it."""

import os
import threading
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from footfall.config.backends import backend_of
from footfall.config.workspace import Workspace
from footfall.registry.client import Registry
from footfall.system import calls
from footfall_flows.services import environment, servers

OnProgress = Callable[[str, int, int], object]  # gets a title, the steps done and their total


class Session:
    """The servers start when they are first needed. They are let go at `close`, or when the program ends."""

    def __init__(self, workspace: Workspace, on_progress: OnProgress | None) -> None:
        self.workspace, self.on_progress = workspace, on_progress
        self._held, self._holding, self._turn = ExitStack(), False, threading.Lock()
        weakref.finalize(self, self._held.close)

    def close(self) -> None:
        with self._turn:
            self._held.close()
            self._holding = False

    def hold_servers(self) -> None:
        """A cluster's servers are started only by `up` on its head."""
        if backend_of(self.workspace).cluster:
            return
        with self._turn:
            if self._holding:
                servers.start(self.workspace)
            else:
                self._held.enter_context(servers.ensure_servers(self.workspace))
                self._holding = True

    def has_registry(self) -> bool:
        return bool(backend_of(self.workspace).cluster) or (self.workspace.state / "mlflow").exists()

    def registry(self, *, needs_room: bool = True) -> Registry:
        if needs_room:
            self.workspace.require_room()
        self.hold_servers()
        servers.wait(self.workspace, prefect=False)
        return Registry(self.workspace)

    def call(self, function: str, *arguments: Any) -> Any:
        """In a process with the workspace's plug-ins, which needs no server."""
        env = os.environ | environment.for_plugins(self.workspace)
        return calls.call(function, *arguments, env=env, on_report=self.on_progress)

    def call_with_servers(self, function: str, *arguments: Any) -> Any:
        """In a process whose Prefect and MLflow are the workspace's."""
        self.workspace.require_room()
        self.hold_servers()
        env = environment.for_process(self.workspace)
        try:
            return calls.call(
                "footfall_flows.flows.launch:run", function, *arguments, env=env, on_report=self.on_progress
            )
        except Exception:
            self.workspace.require_room()  # If the disk has filled meanwhile, that is the cause.
            raise

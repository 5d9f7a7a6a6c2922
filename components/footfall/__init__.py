"""Footfall keeps models of human motion good. These are its public names, and each is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from footfall.config.source import Source as Source
    from footfall.config.source import SourceFile as SourceFile
    from footfall.data.kinds.signals.assembly import Recording as Recording
    from footfall.data.kinds.signals.assembly import assemble_signals as assemble_signals
    from footfall.data.kinds.tracks.assembly import assemble_tracks as assemble_tracks
    from footfall.data.reader import all_files as all_files
    from footfall.data.reader import reader as reader
    from footfall.data.validation.checks import Between as Between
    from footfall.data.validation.checks import Check as Check
    from footfall.data.validation.checks import TableChecks as TableChecks
    from footfall.data.validation.checks import check as check
    from footfall.models.base import Around as Around
    from footfall.models.base import Config as Config
    from footfall.models.network import Network as Network
    from footfall.system.errors import DataError as DataError
    from footfall.system.errors import FootfallError as FootfallError
    from footfall.system.errors import UsageError as UsageError
    from footfall.tasks.base import Scores as Scores
    from footfall.tasks.base import Task as Task
    from footfall_flows.client import Client as Client

_MODULES = {
    "Client": "footfall_flows.client",
    **dict.fromkeys(["Source", "SourceFile"], ".config.source"),
    **dict.fromkeys(["Recording", "assemble_signals"], ".data.kinds.signals.assembly"),
    "assemble_tracks": ".data.kinds.tracks.assembly",
    **dict.fromkeys(["all_files", "reader"], ".data.reader"),
    **dict.fromkeys(["Between", "Check", "TableChecks", "check"], ".data.validation.checks"),
    **dict.fromkeys(["Around", "Config"], ".models.base"),
    "Network": ".models.network",
    **dict.fromkeys(["DataError", "FootfallError", "UsageError"], ".system.errors"),
    **dict.fromkeys(["Scores", "Task"], ".tasks.base"),
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__

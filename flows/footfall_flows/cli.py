"""The command line. A command's module is imported only when it runs, so that --help is immediate."""

import gc
import logging
import signal
import sys
from contextlib import redirect_stdout
from importlib import import_module

from footfall import environment
from footfall.errors import FootfallError, explained
from footfall_flows.arguments import parser


class StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up each time, as the progress bar replaces it


def main() -> int:
    arguments = vars(parser().parse_args())
    module, _, function = arguments.pop("target").partition(":")
    as_json, folder = arguments.pop("json", False), arguments.pop("workspace", None)
    environment.prepare()
    log = logging.getLogger("footfall")
    log.addHandler(StandardError())
    log.setLevel(logging.INFO)
    log.propagate = False
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    try:
        with redirect_stdout(sys.stderr), explained():
            result = getattr(import_module(f"footfall_flows.commands.{module}"), function)(
                folder, **arguments
            )
    except FootfallError as error:
        from footfall_flows.terminal import Result

        print(f"footfall: {error}", file=sys.stderr)
        result = Result({"error": str(error)}, "", error.exit_status)
    except KeyboardInterrupt:
        print("footfall: interrupted.", file=sys.stderr)
        return 130
    result.show(as_json)
    gc.freeze()  # Or leaving takes a second, to sweep all that torch and mlflow have made.
    return int(result.status)

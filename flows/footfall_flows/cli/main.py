"""The commands, and what they all share: the workspace, --json, and errors as sentences."""

import gc
import logging
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, Group, Parameter

from footfall.system import environment
from footfall.system.errors import FootfallError, UsageError, user_errors
from footfall_flows.cli import champions, data, services, training
from footfall_flows.cli.output import Result, StandardError, progress_bar

app = App(
    name="footfall",
    help="Keeps models of human motion good.",
    default_parameter=Parameter(negative=(), json_list=False, json_dict=False, show_default=False),
    result_action="return_value",
)
datasets = App(name="data", help="Add, look at, export and withdraw data.")
datasets.command(data.add)
datasets.command(data.list_all, name="list")
datasets.command(data.show)
datasets.command(data.export)
datasets.command(data.forget)
datasets.command(data.remove)


def _add_group(title: str, *commands: Callable[..., Result]) -> None:
    group = Group.create_ordered(title)
    for command in commands:
        app.command(command, group=group)


_add_group("Data", data.init, training.demo)
_add_group(
    "Training",
    training.run,
    training.sweep,
    training.retrain,
    training.register,
    training.benchmark,
    training.check,
)
_add_group(
    "Champions",
    champions.predict,
    champions.status,
    champions.history,
    champions.rollback,
    champions.promote,
    champions.reproduce,
    champions.gc,
)
_add_group("Servers", services.up, services.serve, services.worker, services.login, services.env)
datasets.group = app["init"].group
app.command(datasets)


@app.command
def completion(shell: Literal["bash", "zsh", "fish"], /) -> Result:
    """Print a completion script, for: source <(footfall completion bash)"""
    script = app.generate_completion(prog_name="footfall", shell=shell)
    return Result({"script": script}, script)


@app.meta.default
def launch(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    workspace: Annotated[
        Path | None, Parameter(help="Default: $FOOTFALL_WORKSPACE, else the current folder.")
    ] = None,
    json: Annotated[bool, Parameter(help="Print one JSON document.")] = False,
) -> int:
    try:
        with user_errors():
            result = _run(tokens, workspace)
    except FootfallError as error:
        print(f"footfall: {error}", file=sys.stderr)
        result = Result({"error": str(error)}, "", error.exit_status)
    except KeyboardInterrupt:
        print("footfall: interrupted.", file=sys.stderr)
        return 130
    result.show(json)
    return result.status


def _run(tokens: tuple[str, ...], workspace: Path | None) -> Result:
    try:
        command, arguments, unparsed = app.parse_args(tokens, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise UsageError(f"{error} See `footfall --help`.") from None
    if "client" not in unparsed:  # With no command, this prints the help.
        return command(*arguments.args, **arguments.kwargs) or Result({}, "", 2)
    from footfall_flows.client import Client

    with progress_bar() as on_progress, Client(workspace, on_progress=on_progress) as client:
        result: Result = command(*arguments.args, **arguments.kwargs, client=client)
    return result


def main() -> int:
    environment.prepare()
    log = logging.getLogger("footfall")
    log.addHandler(StandardError())
    log.setLevel(logging.INFO)
    log.propagate = False
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    try:
        status = app.meta(exit_on_error=False)
    except CycloptsError:
        return 2
    gc.freeze()  # Or leaving takes a second, to sweep all that torch has made.
    return int(status or 0)

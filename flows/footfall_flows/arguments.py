"""The commands and their arguments. Each names its function as `module:function`, under `commands`."""

import argparse
from pathlib import Path
from typing import Any

REPEATED: dict[str, Any] = {"action": "append", "default": []}


def parser() -> argparse.ArgumentParser:
    anywhere = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    anywhere.add_argument(
        "--workspace", type=Path, metavar="DIR", help="default: $FOOTFALL_WORKSPACE, else here"
    )
    anywhere.add_argument("--json", action="store_true", help="print one JSON document")
    top = argparse.ArgumentParser(
        "footfall", description="Keeps models of human motion fresh.", parents=[anywhere], allow_abbrev=False
    )
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, target: str, does: str, within: Any = commands) -> Any:
        added = within.add_parser(name, help=does, description=does, parents=[anywhere], allow_abbrev=False)
        added.set_defaults(target=target)
        return added.add_argument

    def job_command(name: str, target: str, does: str) -> Any:
        add = command(name, target, does)
        add("model", help="such as social-lstm")
        add("--dataset", required=True, metavar="NAME")
        add("--set", dest="settings", **REPEATED, metavar="KEY=VALUE", help="a setting; repeatable")
        add("--budget", metavar="TIME", help="the longest that training may take, such as 5m")
        return add

    def champion_command(name: str, does: str, module: str = "champions") -> Any:
        add = command(name, f"{module}:{name}", does)
        add("name", help="a registered model, such as ethucy-forecast")
        return add

    command("demo", "demo:demo", "train every model on simulated data, in a workspace of its own")
    command("init", "data:init", "make a workspace")(
        "folder", nargs="?", type=Path, help="default: the workspace"
    )

    data = commands.add_parser("data", help="add, list and remove datasets", parents=[anywhere])
    data_commands = data.add_subparsers(title="commands", metavar="COMMAND", required=True)
    add = command("add", "data:add", "add files to a dataset, then ingest and validate it", data_commands)
    add("name", help="a public dataset, or a name for your own")
    add(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="files, folders or archives; none downloads a public one",
    )
    reading_options(add)
    add("--replace", action="store_true", help="forget the dataset's earlier paths and options")
    command("list", "data:listing", "show the datasets, with their versions and terms", data_commands)
    command("remove", "data:remove", "stop following a dataset; its models stay", data_commands)("name")

    run = job_command("run", "training:run", "train a model, and promote it if it is shown to be better")
    sweep = job_command("sweep", "training:run", "search for settings on validation, then run the best")
    sweep("--trials", type=count, default=20, metavar="N", help="default: 20")
    for add in (run, sweep):
        add("--force", action="store_true", help="train even if nothing has changed")
        add("--nightly", action="store_true", help="also add this job to every night")
    command("retrain", "training:retrain", "run tonight's flow now")
    add = job_command(
        "benchmark", "benchmark:benchmark", "score a model by the literature's protocol; never promotes"
    )
    add(
        "--seeds",
        type=int,
        choices=range(1, 26),
        metavar="N",
        help="report the median of this many; default: the task's",
    )

    add = champion_command("predict", "ask the champion, or NAME@VERSION, about raw files", "answers")
    add("paths", nargs="+", type=Path, metavar="PATH", help="read like the dataset's, unless options differ")
    add("--out", required=True, type=Path, metavar="FILE", help=".csv, .parquet or .json")
    add(
        "--plot",
        nargs="?",
        const=True,
        type=Path,
        metavar="FILE",
        help="draw it; default: a .png beside --out",
    )
    add("--set", dest="settings", **REPEATED, metavar="KEY=VALUE", help="what to ask, such as samples=5")
    add("--overwrite", action="store_true", help="replace files that are not earlier answers")
    reading_options(add)
    add = champion_command("serve", "answer over HTTP, following promotions and rollbacks", "answers")
    add("--port", type=int, help="default: 8000, or any free one")

    add = command("up", "up:up", "start both UIs, the deployments and the schedule")
    add("--prefect-port", type=int, metavar="PORT")
    add("--mlflow-port", type=int, metavar="PORT")
    command("login", "up:login", "print fresh links that sign a browser in to both UIs")
    command(
        "env",
        "up:env",
        "print the variables that MLflow's and Prefect's clients need; use eval \"$(footfall env)\"",
    )
    add = command("worker", "worker:worker", "take a cluster's jobs on this machine")
    add("--queue", choices=["cpu", "gpu"], default="cpu", help="default: cpu")
    add("--limit", type=count, metavar="N", help="jobs at once; default: one, or one a GPU")
    command("status", "champions:status", "show the champions, the last night and the next")
    champion_command("history", "show every decision about a champion")
    champion_command("rollback", "go back to the previous champion")(
        "--reason", default="", help="for the history"
    )
    add = champion_command("promote", "make a version champion without the gate")
    add("version", type=version)
    add("--reason", required=True, help="for the history")
    add = champion_command(
        "reproduce", "retrain a version on its own data, and report the difference", "upkeep"
    )
    add("version", type=version)
    add = command("gc", "upkeep:gc", "show what old models, data and checkpoints could be freed")
    add("--yes", action="store_true", help="free them")
    add(
        "--keep",
        type=count,
        default=2,
        metavar="N",
        help="newest versions to keep beside champions; default: 2",
    )
    return top


def reading_options(add: Any) -> None:
    add("--format", help="such as tracks")
    add("--fps", type=float, help="frame numbers a second")
    add("--unit", help="of positions (m, cm, mm, ft, px) or accelerations (g, m/s2)")
    add("--homography", type=Path, metavar="FILE", help="the 3x3 matrix from pixels (x, y, 1) to metres")
    add("--scale", type=float, metavar="METRES", help="to a pixel, in place of a homography")
    add("--columns", **REPEATED, metavar="OURS=YOURS,...", help="such as id=Tag,x=East")
    add("--step", type=float, metavar="SECONDS", help="the step to resample to")
    add("--split-by", choices=["time", "recording"], help="what an independent group is")
    add("--option", dest="options", **REPEATED, metavar="KEY=VALUE", help="one that the format has")


def version(text: str) -> int:
    return int(text.removeprefix("v"))


def count(text: str) -> int:
    if not 0 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("it takes 0 to 1000")
    return int(text)

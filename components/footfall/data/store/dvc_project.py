"""Keeping DVC's own files in step with params.yaml and with git, so that its commands work by hand."""

import io
import json
import logging
import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from configobj import ConfigObj, ConfigObjError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from footfall.config import params
from footfall.config.source import Source
from footfall.config.workspace import Workspace
from footfall.system.errors import FootfallError
from footfall.system.files import replacing, write_text
from footfall.system.locks import locked

log = logging.getLogger(__name__)
COMMAND = "python -m footfall.data.store.stages"


def stage_name(dataset: str) -> str:
    return f"ingest-{dataset}"


def update(workspace: Workspace) -> None:
    """Nothing is written where nothing has changed."""
    with locked(workspace.lock("dvc-project")):
        workspace.create()
        params.quote_dates(workspace)
        _update_stages(workspace)
        _update_config(workspace)


def ignore_source(workspace: Workspace, path: str) -> None:
    """Keep a source in the workspace out of `git add -A`, unless git holds it already."""
    inside = not Path(path).is_absolute() and not _holds_outputs(workspace, path)
    if (
        not inside
        or path.startswith(("data/downloads/", "data/frames/"))
        or _git(workspace, "ls-files", "--", path)
    ):
        return
    file, line = workspace.root / ".gitignore", "/" + re.sub(r"([][*?\\ ])", r"\\\1", path)
    text = file.read_text() if file.exists() else ""
    if line not in text.splitlines():
        write_text(file, f"{text.rstrip()}\n{line}\n".lstrip())


def check_lock_file(workspace: Workspace) -> None:
    """Our part of dvc.lock follows from the data. The record of a team's own stages cannot be rebuilt."""
    file = workspace.root / "dvc.lock"
    with suppress(YAMLError):
        if not file.exists() or isinstance(YAML(typ="safe").load(file), dict):
            return
    damage = f"{file} is damaged, or has a conflict marker from git."
    if not all(map(_is_ours, _pipeline(workspace, YAML())["stages"].values())):
        raise FootfallError(f"{damage} It records your own stages too, so mend it by hand.")
    file.unlink()
    log.warning("%s It is being written again.", damage)


def _stage(workspace: Workspace, dataset: str, source: Source) -> dict[str, Any]:
    """The store is no output of it. DVC would copy all of that before each run, so store.dvc tracks it instead."""
    paths, gone = (
        [path for path in source.paths if not _holds_outputs(workspace, path)],
        _absent(workspace, dataset),
    )
    # DVC knows no home folders, and would fill in ${...}.
    expanded = (
        path if workspace.path(path) == workspace.root / path else str(workspace.path(path))
        for path in paths
        if path not in gone
    )
    suite = workspace.suite(dataset).relative_to(workspace.root).as_posix()
    return {
        "desc": "Read and validate what is new in the sources, and add it to the store.",
        "cmd": f"{COMMAND} ingest {dataset}",
        "deps": [*(path.replace("${", "\\${") for path in expanded), suite],
        "params": [f"datasets.{dataset}"],
        **({"always_changed": True} if paths != source.paths else {}),
    }


def _absent(workspace: Workspace, dataset: str) -> list[str]:
    """The paths that had gone at the last ingest. DVC refuses a stage that depends on one."""
    with suppress(OSError, ValueError):
        return list(json.loads((workspace.versions(dataset) / "current.json").read_bytes()).get("absent", []))
    return []


def _holds_outputs(workspace: Workspace, path: str) -> bool:
    """A stage cannot depend on a folder that holds its own outputs."""
    return workspace.dataset("").is_relative_to(workspace.path(path).resolve())


def _is_ours(stage: Any) -> bool:
    """The stages of any release."""
    return "python -m footfall.data." in str(stage.get("do", stage).get("cmd"))


def _pipeline(workspace: Workspace, yaml: YAML) -> Any:
    try:
        document = yaml.load(workspace.root / "dvc.yaml")
        document["stages"] = document.get("stages") or {}
    except (YAMLError, AttributeError) as error:
        raise FootfallError(f"{workspace.root / 'dvc.yaml'} is not valid YAML: {error}") from None
    return document


def _update_stages(workspace: Workspace) -> None:
    wanted, yaml = dict[str, Any](), YAML()
    for dataset, source in params.load(workspace).datasets.items():
        wanted[stage_name(dataset)] = _stage(workspace, dataset, source)
        if not workspace.suite(dataset).exists():
            write_text(workspace.suite(dataset), json.dumps({"name": dataset, "expectations": []}))
    stages = (document := _pipeline(workspace, yaml))["stages"]
    ours = {name: stage for name, stage in stages.items() if _is_ours(stage)}
    if ours == wanted:
        return
    for name in ours:
        del stages[name]
    stages.update(wanted)
    header = (Path(params.__file__).with_name("templates") / "dvc.yaml").read_text().partition("stages:")[0]
    if document.ca.comment:
        document.ca.comment[1] = [] if "foreach" in str(ours) or not ours else document.ca.comment[1]
    yaml.width = 4096
    yaml.indent(sequence=4, offset=2)
    yaml.dump(document, text := io.StringIO())
    write_text(workspace.root / "dvc.yaml", header + text.getvalue().removeprefix(header))


def _update_config(workspace: Workspace) -> None:
    """Whether there is git is a fact about this copy, so `no_scm` belongs in the file that is not shared."""
    for name, no_scm in {"config": False, "config.local": not uses_git(workspace)}.items():
        file = workspace.root / ".dvc" / name
        try:
            config = ConfigObj(str(file), indent_type="    ", interpolation=False)
        except ConfigObjError as error:
            raise FootfallError(f"{file} is damaged: {error}") from None
        if ("no_scm" in config.get("core", {})) != no_scm:
            core = config.setdefault("core", {})
            core.update({"no_scm": "true"}) if no_scm else core.pop("no_scm")
            with replacing(
                file, 0o600 if name == "config.local" else 0o666
            ) as new:  # It may hold a remote's keys.
                config.write(new)


def uses_git(workspace: Workspace) -> bool:
    """DVC refuses a git repository that ignores its files, or that holds the data itself."""
    return bool(
        _git(workspace, "rev-parse", "--git-dir")
        and not _git(workspace, "check-ignore", "dvc.yaml", "dvc.lock", "data/datasets/any/store.dvc")
        and not _git(workspace, "ls-files", ":(glob)data/datasets/*/*/*", ":(glob)data/versions/*/*/*")
    )


def _git(workspace: Workspace, *arguments: str) -> bytes:
    if not shutil.which("git"):
        return b""
    own = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    return subprocess.run(["git", *arguments], cwd=workspace.root, env=own, capture_output=True).stdout

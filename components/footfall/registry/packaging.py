"""Stored models as MLflow pyfuncs that carry their own code.

The code travels under a package name made from its hash. Two versions can then run side by side in one
process, each on the code that it was trained with, whether or not Footfall is installed.
"""

import importlib
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
import numpy as np
import torch
from mlflow.models import Model, ModelSignature
from mlflow.types import ParamSchema, ParamSpec

from footfall import sources, tasks
from footfall.errors import FootfallError
from footfall.registry.client import Registry
from footfall.registry.stored import BrokenModel, StoredModel
from footfall.training import devices

TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}


def log(folder: Path, run: str) -> str:
    """Upload a stored model to a run, and return its address there."""
    stored = StoredModel.load(folder)
    config = stored.network.config
    modules = (
        StoredModel.__module__,
        config.__module__,
        config.network_module(),
        tasks.module_of(config.task),
    )
    files, requirements = sources.closure(*modules)
    package = f"footfall_{sources.fingerprint(*modules)}"
    options = [ParamSpec(key, TYPES[type(value)], value) for key, value in stored.task.answer_options.items()]
    with TemporaryDirectory(dir=folder.parent) as scratch:
        for file in files:
            copy = Path(scratch, package, file.relative_to(sources.PACKAGE))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(
                re.sub(rb"(?m)^(\s*from )footfall\b", rb"\1" + package.encode(), file.read_bytes())
            )
        warnings.filterwarnings(
            "ignore", ".*input example was not provided"
        )  # Ours is checked on every load.
        mlflow.pyfunc.save_model(
            path=Path(scratch, "model"),
            loader_module=f"{package}.registry.stored",
            data_path=str(folder),
            code_paths=[str(Path(scratch, package))],
            pip_requirements=[f"mlflow=={mlflow.__version__}", *requirements],
            # No input schema: it would refuse ids as text, or as numbers. The task checks its own input.
            signature=ModelSignature(params=ParamSchema(options)) if options else None,
        )
        client = mlflow.MlflowClient()
        client.log_artifacts(run, str(Path(scratch, "model")), "model")
    return f"{client.get_run(run).info.artifact_uri}/model"


@contextmanager
def fetched(registry: Registry, name: str, version: int) -> Iterator[StoredModel]:
    """A registered version: its own network, behind today's task, checked against its stored answer.

    BrokenModel means that the fault is the model's. A server or a disk that fails raises something else.
    """
    source = registry.call("GET", "model-versions/get-download-uri", name=name, version=version)[
        "artifact_uri"
    ]
    (scratch := registry.workspace.state / "scratch").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=scratch) as download:
        try:
            root = Path(
                mlflow.artifacts.download_artifacts(source, dst_path=download, tracking_uri=registry.url)
            )
        except mlflow.MlflowException as error:
            if mlflow.artifacts.list_artifacts(source, tracking_uri=registry.url):
                raise FootfallError(f"v{version} of {name} could not be downloaded: {error}") from error
            raise BrokenModel(f"v{version} of {name} does not load: its files are gone.") from error
        with _importable(root / "code"):
            try:
                model = _load(root)
            except (MemoryError, torch.OutOfMemoryError):
                raise
            except Exception as error:
                cause = f"{type(error).__name__}: {error}".replace(str(root), "").rstrip(".")
                raise BrokenModel(f"v{version} of {name} does not load ({cause}).") from error
            yield model.to(devices.choose("auto"))


def _load(root: Path) -> StoredModel:
    flavor = Model.load(root).flavors["python_function"]
    own: Any = importlib.import_module(flavor["loader_module"])._load_pyfunc(root / flavor["data"])
    task = tasks.find(own.task.name)(**own.task.model_dump())
    return StoredModel(own.network, task, own.seen).checked(root / flavor["data"])


@contextmanager
def _importable(code: Path) -> Iterator[None]:
    """Packages that were not imported before are forgotten afterwards, since their files are about to go."""
    new = {package.name for package in code.glob("footfall_*")} - set(sys.modules)
    sys.path.append(str(code))
    try:
        yield
    finally:
        sys.path.remove(str(code))
        for module in [module for module in sys.modules if module.partition(".")[0] in new]:
            del sys.modules[module]


def finite(values: dict[str, float]) -> dict[str, float | None]:
    """JSON has no NaN."""
    return {name: value if np.isfinite(value) else None for name, value in values.items()}

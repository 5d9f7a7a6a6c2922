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

import numpy as np
import torch
from ruamel.yaml import YAML

from footfall import sources, tasks
from footfall.registry import artifacts
from footfall.registry.client import Registry
from footfall.registry.stored import BrokenModel, StoredModel
from footfall.training import devices

TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}


def log(folder: Path, run: str) -> str:
    """Upload a stored model to a run, and return its address there."""
    import mlflow  # Loading a model does without it, and starts sooner.
    from mlflow.models import ModelSignature
    from mlflow.types import ParamSchema, ParamSpec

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
        # Our own example is checked on every load.
        warnings.filterwarnings("ignore", ".*input example was not provided")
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
def fetched(registry: Registry, name: str, version: int, device: str = "cpu") -> Iterator[StoredModel]:
    """A registered version: its own network, behind today's task, checked against its stored answer.

    BrokenModel means that the fault is the model's. A server or a disk that fails raises something else.
    """
    with downloaded(registry, name, version) as root, opened(root, name, version, device) as model:
        yield model


@contextmanager
def downloaded(registry: Registry, name: str, version: int) -> Iterator[Path]:
    source = registry.location(name, version)
    with TemporaryDirectory(dir=registry.workspace.scratch) as folder:
        if not artifacts.download(registry, source, Path(folder)):
            raise BrokenModel(f"v{version} of {name} does not load: its files are gone, or were freed by gc.")
        yield Path(folder)


@contextmanager
def opened(root: Path, name: str, version: int, device: str) -> Iterator[StoredModel]:
    with _importable(root / "code"):
        try:
            flavor = YAML(typ="safe").load(root / "MLmodel")["flavors"]["python_function"]
            own = importlib.import_module(flavor["loader_module"]).StoredModel.load(root / flavor["data"])
            task = tasks.find(own.task.name)(**own.task.model_dump())
            model = StoredModel(own.network, task, own.seen).checked(root / flavor["data"])
        except (MemoryError, torch.OutOfMemoryError):
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".replace(str(root), "").rstrip(".")
            raise BrokenModel(f"v{version} of {name} does not load ({cause}).") from error
        yield model.to(devices.choose(device))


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

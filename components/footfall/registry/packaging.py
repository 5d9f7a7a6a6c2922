"""Stored models as MLflow pyfuncs that carry their own code.

The code travels under a package name made from its hash. Two versions can then run side by side in one
process, each on the code that it was trained with, whether or not Footfall is installed.
"""

import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from ruamel.yaml import YAML

from footfall.plugins import bundles, discovery, imports
from footfall.registry import health, stored_code
from footfall.registry.client import Registry
from footfall.registry.runs import Run
from footfall.registry.stored import StoredModel
from footfall.system.errors import BrokenModel, DataError, is_out_of_memory
from footfall.system.records import short_hash
from footfall.tasks.base import find_task
from footfall.training import devices

TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}


def log(folder: Path, run: Run) -> str:
    """Upload a stored model to a run, and return its address there."""
    import mlflow  # Loading a model does without it, and starts sooner.
    from mlflow.models import ModelSignature
    from mlflow.types import ParamSchema, ParamSpec

    stored = StoredModel.load(folder)
    config, task = stored.network.config, stored.task
    code = imports.closure(
        [StoredModel.__module__, config.__module__, config.network_module(), task.__module__]
    )
    package = f"footfall_{short_hash([(module.name, module.source) for module in code.modules])}"
    options = [ParamSpec(key, TYPES[type(value)], value) for key, value in task.answer_options.items()]
    with TemporaryDirectory(dir=folder.parent) as scratch:
        for path, source in bundles.as_package(code.modules, package).items():
            (file := Path(scratch, package, path)).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(source.encode())
        # Our own example is checked on every load.
        warnings.filterwarnings("ignore", ".*input example was not provided")
        mlflow.pyfunc.save_model(
            path=Path(scratch, "model"),
            loader_module=f"{package}.registry.stored",
            data_path=str(folder),
            code_paths=[str(Path(scratch, package))],
            pip_requirements=[f"mlflow=={mlflow.__version__}", *code.requirements],
            # No input schema: it would refuse ids as text, or as numbers. The task checks its own input.
            signature=ModelSignature(params=ParamSchema(options)) if options else None,
        )
        return run.log_folder("model", Path(scratch, "model"))


def load(registry: Registry, name: str, version: int, device: str = "cpu") -> StoredModel:
    """A registered version: its own network, behind today's task, checked against its stored answer.

    BrokenModel means that the fault is the model's. A server or a disk that fails raises something else.
    """
    if not (files := registry.files(registry.version(name, version))):
        raise BrokenModel(f"v{version} of {name} does not load: its files are gone, or were freed by gc.")
    package = stored_code.install(registry.workspace, files)
    with TemporaryDirectory() as folder:
        for path in [path for path in files if not path.startswith("code/")]:
            (file := Path(folder, path)).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(files[path])
        try:
            model = _open(Path(folder), package)
        except Exception as error:
            if is_out_of_memory(error):
                raise
            cause = f"{type(error).__name__}: {error}".replace(folder, "").rstrip(".")
            raise BrokenModel(f"v{version} of {name} does not load ({cause}).") from error
    health.remember(registry.workspace, files)
    return model.to(devices.choose(device))


def _open(folder: Path, package: Path) -> StoredModel:
    flavor = YAML(typ="safe").load(folder / "MLmodel")["flavors"]["python_function"]
    loader = stored_code.import_from(package, flavor["loader_module"].partition(".")[2])
    own = loader.StoredModel.load(data := folder / flavor["data"])
    if (
        f".{discovery.CARRIED}." in type(own.task).__module__
    ):  # A plug-in's task may be gone from the workspace.
        return StoredModel(own.network, own.task, own.seen)
    task = find_task(own.task.name)(**own.task.model_dump(), limits=getattr(own.task, "limits", {}))
    model = StoredModel(own.network, task, own.seen)
    with suppress(DataError):  # Today's task may refuse a stored question that its own has just answered.
        model.checked(data)
    return model


def finite(values: dict[str, float]) -> dict[str, float | None]:
    """JSON has no NaN."""
    return {name: value if np.isfinite(value) else None for name, value in values.items()}

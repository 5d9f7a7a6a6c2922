"""Taking the plug-ins in the head's workspace to a worker, through MLflow's artifact store."""

import json

from footfall.pipeline.jobs import Job
from footfall.plugins import bundles, discovery
from footfall.registry.client import Registry
from footfall.system.files import write_text
from footfall.system.records import short_hash


def send(registry: Registry, job: Job) -> str:
    """The name under which a worker finds them, or nothing if the job is built in."""
    config, _, task = modules = job.modules()
    if not (files := bundles.plugin_files(modules)):
        return ""
    bundle = {
        "modules": [module for module in (config, task) if not module.startswith(f"{discovery.ROOT}.")],
        # Those that are installed must be installed on the worker too, like any library.
        "files": {
            path: source for path, source in files.items() if (registry.workspace.root / path).exists()
        },
    }
    name = short_hash(bundle)
    registry.artifacts.write(f"plugins/{name}.json", json.dumps(bundle).encode())
    return name


def receive(registry: Registry, name: str) -> dict[str, str]:
    """The environment in which they are in use."""
    bundle = (
        json.loads(registry.artifacts.read(f"plugins/{name}.json")) if name else {"modules": [], "files": {}}
    )
    folder = registry.workspace.state / "plugins" / short_hash(bundle)
    for path, source in bundle["files"].items():
        write_text(folder / path, source)
    return discovery.variables(folder, bundle["modules"])

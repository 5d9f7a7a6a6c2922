import os
import shutil
import sys
import uuid

import pytest

from footfall.data.store import ingestion
from footfall.system import environment

environment.prepare()
os.environ["OMP_NUM_THREADS"] = "1"  # The suite runs a worker a core.
os.environ.pop("FOOTFALL_WORKSPACE", None)


def pytest_configure(config):
    if config.option.markexpr != "gpu":
        from hypothesis import settings

        settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
        settings.load_profile("quick")


def pytest_ignore_collect(collection_path, config):
    """A bare GPU machine could not even import the other tests."""
    if config.option.markexpr == "gpu" and collection_path.suffix == ".py":
        return collection_path.parent.name != "gpu"
    return None


@pytest.fixture
def workspace(tmp_path):
    from footfall.config.workspace import Workspace

    made = Workspace(tmp_path / "a work space é")
    made.create()
    return made


@pytest.fixture
def site(workspace, monkeypatch):
    from support.stores import Site

    return Site(workspace, monkeypatch)


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """A workspace whose real servers run for the whole session, with this process as their client."""
    from footfall.config.workspace import Workspace
    from footfall_flows.services import environment, servers

    made = Workspace(tmp_path_factory.mktemp("served") / "work space")
    made.create()
    with servers.ensure_servers(made):
        os.environ.update(environment.for_process(made))
        servers.wait(made)
        yield made
        if "prefect" in sys.modules:
            from footfall_flows.services import prefect_internals

            prefect_internals.flush()


@pytest.fixture(scope="session")
def registry(served):
    from footfall.registry.client import Registry

    return Registry(served)


@pytest.fixture(scope="session")
def crowd(served):
    """The simulated crowd, ingested once."""
    from footfall.data.simulations import crowd

    return ingestion.update(served, "crowd", crowd.write(served.root / "crowd"))


@pytest.fixture
def dataset(served, crowd):
    """The name of a new dataset with the crowd's content, so that a test has a champion of its own."""
    from footfall.config import params
    from footfall.data import source_files
    from footfall.data.store import inventory, versions

    name = f"crowd-{uuid.uuid4().hex[:6]}"
    shutil.copytree(served.versions("crowd"), served.versions(name))
    shutil.copytree(served.dataset("crowd"), served.dataset(name))
    shutil.copy(served.suite("crowd"), served.suite(name))
    versions.make_current(served, version := crowd.model_copy(update={"dataset": name}))
    stamps = inventory.stamps(source_files.listed(served, crowd.source.paths))
    inventory.remember(
        served,
        version,
        inventory.Sighting(
            stamps, inventory.reading_code(crowd.source), inventory.signatures(served, "crowd")
        ),
    )
    with params.editing(served) as document:
        document["datasets"][name] = crowd.source.model_dump(exclude_defaults=True)
    yield name
    with params.editing(served) as document:
        del document["datasets"][name]


@pytest.fixture
def contest(served, registry, crowd, dataset, tmp_path):
    from support.contests import Contest, crowd_data

    return Contest(registry, crowd_data(served, crowd.address), f"{dataset}-forecast", tmp_path)


@pytest.fixture
def plugins(served):
    """Call it with the names of modules that the served workspace is to use, and their sources by path."""
    from footfall.config import params

    def use(*names, files=None):
        for path, source in (files or {}).items():
            (served.root / path).parent.mkdir(exist_ok=True)
            (served.root / path).write_text(source)
        with params.editing(served) as document:
            document["plugins"] = list(names)

    yield use
    use()
    os.environ.pop("FOOTFALL_PLUGINS", None)

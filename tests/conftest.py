import os
import shutil
import uuid

import pytest

from footfall import environment
from footfall.data import ingestion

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
    from footfall.workspace import Workspace

    made = Workspace(tmp_path / "a work space é")
    made.create()
    return made


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """A workspace whose real servers run for the whole session, with this process as their client."""
    from footfall.workspace import Workspace
    from footfall_flows.servers import stack

    made = Workspace(tmp_path_factory.mktemp("served") / "work space")
    made.create()
    with stack.using(made):
        stack.wait(made)
        yield made


@pytest.fixture(scope="session")
def registry(served):
    from footfall.registry.client import Registry
    from footfall_flows.servers.links import Links

    return Registry(Links.of(served).mlflow, served)


@pytest.fixture(scope="session")
def crowd(served):
    """The simulated crowd, ingested once."""
    from footfall.simulations import crowd

    return ingestion.add(served, "crowd", crowd.write(served.root / "crowd"))


@pytest.fixture
def dataset(served, crowd):
    """The name of a new dataset with the crowd's content, so that a test has a champion of its own."""
    from footfall import params

    name = f"crowd-{uuid.uuid4().hex[:6]}"
    shutil.copytree(served.versions("crowd"), served.versions(name))
    (served.versions(name) / "current.json").write_text(
        crowd.model_copy(update={"dataset": name}).model_dump_json()
    )
    with params.editing(served) as document:
        document["datasets"][name] = params.load(served).source("crowd").model_dump(exclude_defaults=True)
    yield name
    with params.editing(served) as document:
        del document["datasets"][name]


@pytest.fixture
def contest(served, registry, crowd, dataset, tmp_path):
    from support.contests import Contest, crowd_data

    return Contest(registry, crowd_data(served, crowd.address), f"{dataset}-forecast", tmp_path)

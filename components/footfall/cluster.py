"""Where the shared services are, when a workspace spans several machines. Secrets come from the environment."""

import os
import re
from functools import cache
from importlib.util import find_spec
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from footfall.errors import UsageError
from footfall.records import Record
from footfall.workspace import Workspace

VARIABLE = "FOOTFALL_CLUSTER"  # the same settings, for a machine without a params.yaml of its own
QUEUES = ("cpu", "gpu")


def _address(*schemes: str) -> Any:
    def check(address: str) -> str:
        parts = urlsplit(address)
        if parts.password or parts.query:
            raise ValueError("it may hold no password or query; secrets go in the environment")
        if parts.scheme not in schemes or not parts.hostname or parts.port == 0:
            raise ValueError(f"it is an address that begins with {schemes[0]}://")
        return address.rstrip("/")

    return AfterValidator(check)


class Cluster(Record):
    prefect: Annotated[str, _address("http", "https")]  # as every machine reaches it
    mlflow: Annotated[str, _address("http", "https")]
    database: Annotated[str, _address("postgresql")]
    storage: Annotated[str, _address("s3")]
    endpoint: Annotated[str, _address("http", "https")] | None = None  # of storage that is not Amazon's
    listen: str = "127.0.0.1"  # where `footfall up` accepts connections
    pool: str = Field("footfall", pattern=r"^[\w-]+$")


def of(workspace: Workspace) -> Cluster | None:
    if given := os.environ.get(VARIABLE):
        return _parsed(given, VARIABLE)
    text = workspace.params.read_bytes().decode(errors="replace")
    return _parsed(text, str(workspace.params), "cluster") if re.search(r"(?m)^\W?cluster\b", text) else None


@cache
def _parsed(text: str, where: str, key: str | None = None) -> Cluster | None:
    try:
        document = YAML(typ="safe").load(text)
    except YAMLError:
        raise UsageError(f"{where} is not valid YAML.") from None
    settings = document.get(key) if key else document
    if settings and not all(map(find_spec, ("psycopg", "dvc_s3", "boto3"))):
        raise UsageError("A cluster needs more libraries. In Footfall's clone, run: pip install '.[cluster]'")
    return Cluster.parse(settings, where) if settings else None

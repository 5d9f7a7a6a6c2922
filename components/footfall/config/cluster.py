"""Where the shared services are, when a workspace spans several machines. Secrets come from the environment."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from footfall.system.records import Record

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

"""A cluster's bucket."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from footfall.cluster import Cluster
from footfall.errors import FootfallError


@contextmanager
def bucket(shared: Cluster) -> Iterator[Any]:
    """An fsspec file system, whose paths begin with `shared.storage`."""
    import s3fs
    from botocore.exceptions import BotoCoreError

    try:
        yield s3fs.S3FileSystem(endpoint_url=shared.endpoint, use_listings_cache=False)
    except (BotoCoreError, PermissionError) as error:
        raise FootfallError(
            f"{shared.storage} refused ({error}). Check cluster.endpoint and the AWS keys."
        ) from None

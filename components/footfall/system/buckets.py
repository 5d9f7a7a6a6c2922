"""An S3 bucket."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from footfall.system.errors import Unavailable


@dataclass(frozen=True)
class Bucket:
    url: str  # s3://bucket/folder
    endpoint: str | None  # of storage that is not Amazon's

    @contextmanager
    def open(self) -> Iterator[Any]:
        """An fsspec file system, whose paths begin with `url`."""
        import s3fs
        from botocore.exceptions import BotoCoreError

        try:
            yield s3fs.S3FileSystem(endpoint_url=self.endpoint, use_listings_cache=False)
        except (BotoCoreError, PermissionError) as error:
            raise Unavailable(
                f"{self.url} refused ({error}). Check cluster.endpoint and the AWS keys."
            ) from None

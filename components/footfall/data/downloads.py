"""Fetching a public dataset's pinned files."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

import pooch

from footfall.errors import DataError, UsageError


def download(dataset: str, files: Mapping[str, str], folder: Path) -> None:
    """`files` maps addresses to sha256 sums. What is already in `folder`, and whole, is not fetched again."""
    by_path = f"Get the files yourself and run `footfall data add {dataset} PATH`."
    if not files:
        raise UsageError(f"{dataset} has no address that Footfall may download it from. {by_path}")
    pooch.get_logger().setLevel("WARNING")
    for address, digest in files.items():
        name = unquote(address.rpartition("/")[2])
        try:
            pooch.retrieve(
                address, f"sha256:{digest}", name, folder, downloader=pooch.HTTPDownloader(timeout=20)
            )
        except OSError as error:
            if error.errno:  # The disk's fault. The network's errors come without a number.
                raise
            raise DataError(
                f"{address} could not be downloaded ({type(error).__name__}): is there no network? {by_path}"
            ) from None
        except ValueError:
            raise DataError(f"{address} does not match its checksum, and was discarded. {by_path}") from None

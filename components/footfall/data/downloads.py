"""Fetching a public dataset's pinned files."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

import pooch

from footfall.system.errors import DataError, UsageError


def download(dataset: str, origin: str, files: Mapping[str, str], folder: Path) -> None:
    """What is already in `folder`, and whole, is not fetched again."""
    by_path = f"Get the files yourself and run `footfall data add {dataset} PATH`."
    if not files:
        raise UsageError(f"{dataset} has no address that Footfall may download it from. {by_path}")
    pooch.get_logger().setLevel("WARNING")
    for name, checksum in files.items():
        address, file = f"{origin}/{quote(name, safe='/+')}", folder / name
        if file.exists() and not matches(file, checksum):
            file.unlink()
        try:
            pooch.retrieve(address, None, file.name, file.parent, downloader=pooch.HTTPDownloader(timeout=20))
        except OSError as error:
            if error.errno:  # The disk's fault. The network's errors come without a number.
                raise
            raise DataError(
                f"{address} could not be downloaded ({type(error).__name__}): is there no network? {by_path}"
            ) from None
        if not matches(file, checksum):
            file.unlink()
            raise DataError(f"{address} does not match its checksum, and was discarded. {by_path}")


def matches(file: Path, checksum: str) -> bool:
    """A file in a git repository can be pinned by its blob's id, which is the SHA-1 of a header and its content."""
    kind, _, expected = checksum.partition(":")
    digest = hashlib.sha1(b"blob %d\0" % file.stat().st_size) if kind == "git" else hashlib.new(kind)
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: digest).hexdigest() == expected

"""Failures that a user can put right. Each is shown as a sentence, without a traceback."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

FULL_DISK = "The disk is full. Nothing was lost: free some space and try again."


class FootfallError(Exception):
    """A job could not be done."""

    exit_status = 1


class DataError(FootfallError):
    """The data is unreadable, implausible or too little."""


class UsageError(FootfallError):
    """The call or a setting is wrong."""

    exit_status = 2


@contextmanager
def explained() -> Iterator[None]:
    """Turn the system's refusals, such as a full disk or a forbidden file, into sentences."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise FootfallError(FULL_DISK) from error
        if error.filename:
            raise FootfallError(f"{error.filename}: {error.strerror}.") from error
        raise

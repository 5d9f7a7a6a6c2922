"""Failures that a user can put right. Each is shown as a sentence, without a traceback."""

import errno
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FULL_DISK = "The disk is full. Nothing was lost: free some space and try again."
NO_MEMORY = "There is not enough memory. Try less data at once, or smaller settings."


class FootfallError(Exception):
    """A job could not be done."""

    exit_status = 1


class DataError(FootfallError):
    """The data is unreadable, implausible or too little."""


class Mismatch(DataError):
    """A file may be good in itself, but does not fit what its dataset has settled, such as the step."""


class UsageError(FootfallError):
    """The call or a setting is wrong."""

    exit_status = 2


class BrokenModel(FootfallError):
    """A stored model cannot be loaded, or no longer gives its stored answer."""


class Unavailable(FootfallError):
    """A server did not answer. That may pass, so the step is worth trying again."""


class OutOfMemory(FootfallError):
    """An allocation was refused."""


def is_out_of_memory(error: BaseException) -> bool:
    """On a CPU, torch says so only in the words of a RuntimeError. On a GPU it has a class of its own."""
    if isinstance(error, MemoryError | OutOfMemory) or type(error).__name__ == "OutOfMemoryError":
        return True
    words = ("can't allocate memory", "bad_alloc", "size calculation overflowed")
    return isinstance(error, RuntimeError) and any(word in str(error) for word in words)


@contextmanager
def user_errors() -> Iterator[None]:
    """Turn the system's refusals, such as a full disk or a forbidden file, into sentences."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise FootfallError(FULL_DISK) from error
        if error.filename:
            raise FootfallError(f"{error.filename}: {error.strerror}.") from error
        raise
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise OutOfMemory(NO_MEMORY) from error
        raise


def place_in_users_code(error: BaseException) -> str:
    """The last line that it passed through outside Footfall, Python and the installed libraries, if any."""
    places = [
        f"{file.name}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if (file := Path(frame.f_code.co_filename)).is_file()
        and not file.is_relative_to(sysconfig.get_path("stdlib"))
        and not {"site-packages", "dist-packages"} & set(file.parts)
        and not str(frame.f_globals.get("__package__")).startswith("footfall")
    ]
    return places[-1] if places else ""


def describe(error: BaseException) -> str:
    place = place_in_users_code(error)
    return f"{type(error).__name__}: {str(error).rstrip('.')}{f' ({place})' if place else ''}"

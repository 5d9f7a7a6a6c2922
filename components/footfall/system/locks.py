"""Locks that are freed however their holder ends: the kernel's on files, and PostgreSQL's across machines."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from footfall.system.errors import Unavailable

# A machine that goes dark loses its locks within a minute.
SESSION = "-c tcp_keepalives_idle=20 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3"


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[IO[str]]:
    """Without `wait`, a lock that is taken raises BlockingIOError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield file


def is_locked(path: Path) -> bool:
    """Whether some process holds `path` exclusively."""
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


@contextmanager
def connected(database: str) -> Iterator[Any]:
    import psycopg

    try:
        connection = psycopg.connect(database, autocommit=True, connect_timeout=20, options=SESSION)
    except psycopg.OperationalError as error:
        cause = str(error).splitlines()[0]
        raise Unavailable(f"PostgreSQL refused ({cause}). Check cluster.database and PGPASSWORD.") from None
    with connection:
        yield connection


@contextmanager
def advisory_lock(database: str, name: str) -> Iterator[None]:
    with connected(database) as connection:
        connection.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [name])
        yield


def is_advisory_locked(database: str, name: str) -> bool:
    with connected(database) as connection:
        free = connection.execute("SELECT pg_try_advisory_lock_shared(hashtextextended(%s, 0))", [name])
        return not free.fetchone()[0]

"""Locks that hold across all the machines of a workspace, and are freed however their holder ends.

On one machine they are the kernel's. On a cluster they are PostgreSQL's, and last as long as a connection.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from footfall import cluster
from footfall.errors import FootfallError
from footfall.files import is_locked, locked
from footfall.workspace import Workspace

# A machine that goes dark loses its locks within a minute.
SESSION = "-c tcp_keepalives_idle=20 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3"


@contextmanager
def connected(database: str) -> Iterator[Any]:
    import psycopg

    try:
        connection = psycopg.connect(database, autocommit=True, connect_timeout=20, options=SESSION)
    except psycopg.OperationalError as error:
        cause = str(error).splitlines()[0]
        raise FootfallError(f"PostgreSQL refused ({cause}). Check cluster.database and PGPASSWORD.") from None
    with connection:
        yield connection


@contextmanager
def held(workspace: Workspace, name: str) -> Iterator[None]:
    if shared := cluster.of(workspace):
        with connected(shared.database) as connection:
            connection.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [name])
            yield
    else:
        with locked(workspace.lock(name)):
            yield


def is_held(workspace: Workspace, name: str) -> bool:
    if not (shared := cluster.of(workspace)):
        return is_locked(workspace.lock(name))
    with connected(shared.database) as connection:
        free = connection.execute("SELECT pg_try_advisory_lock_shared(hashtextextended(%s, 0))", [name])
        return not free.fetchone()[0]

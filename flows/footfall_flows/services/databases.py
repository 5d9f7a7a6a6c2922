"""The servers' databases: SQLite files in the workspace, or a cluster's PostgreSQL. Paths start from its state."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

from footfall.config.cluster import Cluster
from footfall.config.workspace import Workspace
from footfall.system import locks
from footfall.system.buckets import Bucket
from footfall.system.errors import FootfallError
from footfall.system.files import write_text

BEING_CREATED = "being created"
LOSSES = {"mlflow": "all runs and registered models", "prefect": "its past flow runs"}


def check(workspace: Workspace) -> None:
    """A server would take an emptied database for a new one, and start without a word."""
    for library, loss in LOSSES.items():
        database, marker = (workspace.state / library / name for name in (f"{library}.db", "version"))
        if not marker.exists() or marker.read_bytes() == BEING_CREATED.encode():
            continue
        with suppress(sqlite3.DatabaseError):
            with closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True)) as connection:
                connection.execute("SELECT * FROM alembic_version")
            continue
        raise FootfallError(
            f"{database} is missing or damaged. Restore it from a backup. To start again without {loss}, "
            f"move the folder {database.parent} away."
        )


def migrate(library: str, upgrade: Callable[[], None]) -> None:
    """Bring a database to the installed version. Migrations go one way, so a copy is kept."""
    database, marker = Path(library, f"{library}.db"), Path(library, "version")
    database.parent.mkdir(exist_ok=True)
    known = marker.read_text(errors="replace") if marker.exists() else None
    if known == version(library):
        return
    if known == BEING_CREATED:  # Its creation was cut short, so it holds nothing.
        for file in database.parent.glob(f"{database.name}*"):
            file.unlink()
    if not database.exists():
        write_text(marker, BEING_CREATED)
    elif not (backup := database.with_name(f"backup-{known}.db")).exists():
        draft = backup.with_suffix(".draft")
        with closing(sqlite3.connect(database)) as old, closing(sqlite3.connect(draft)) as copy:
            old.backup(copy)
        draft.replace(backup)
    upgrade()
    write_text(marker, version(library))


def postgresql(shared: Cluster, library: str, driver: str) -> str:
    """The address of a library's own database, made if need be. Both would claim the table `alembic_version`."""
    from psycopg import sql

    with locks.connected(shared.database) as connection:
        name = f"{connection.info.dbname}_{library}"
        if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
    return f"postgresql+{driver}://{urlsplit(shared.database).netloc}/{name}"


def carry_over(shared: Cluster, old: str, new: str) -> None:
    """Copy the workspace's runs, models and history to a cluster that has none yet. The originals stay."""
    import sqlalchemy

    with sqlalchemy.create_engine(old).connect() as source, sqlalchemy.create_engine(new).begin() as target:
        (schema := sqlalchemy.MetaData()).reflect(target)
        if target.execute(schema.tables["runs"].select().limit(1)).first():
            return
        if Path("mlflow/artifacts").exists():
            with Bucket(shared.storage, shared.endpoint).open() as bucket:
                bucket.put("mlflow/artifacts/", f"{shared.storage}/artifacts/", recursive=True)
        for table in reversed(schema.sorted_tables):
            target.execute(table.delete())
        for table in schema.sorted_tables:
            for rows in source.execute(table.select()).mappings().partitions(10_000):
                target.execute(table.insert(), list(map(dict, rows)))
        serial = "pg_get_serial_sequence('experiments', 'experiment_id')"
        target.exec_driver_sql(f"SELECT setval({serial}, greatest(max(experiment_id), 1)) FROM experiments")

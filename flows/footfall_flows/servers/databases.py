"""The servers' databases: SQLite files in the workspace, or a cluster's PostgreSQL. Paths start from its state."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

from footfall import locks, storage
from footfall.cluster import Cluster
from footfall.files import write_text


def migrate(library: str, upgrade: Callable[[], None]) -> None:
    """Bring a database to the installed version. Migrations go one way, so a copy is kept."""
    database, marker = Path(library, f"{library}.db"), Path(library, "version")
    database.parent.mkdir(exist_ok=True)
    known = marker.read_text() if marker.exists() else None
    if known == version(library):
        return
    if known == "being created":  # Its creation was cut short, so it holds nothing.
        for file in database.parent.glob(f"{database.name}*"):
            file.unlink()
    if not database.exists():
        write_text(marker, "being created")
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
            with storage.bucket(shared) as bucket:
                bucket.put("mlflow/artifacts/", f"{shared.storage}/artifacts/", recursive=True)
        for table in reversed(schema.sorted_tables):
            target.execute(table.delete())
        for table in schema.sorted_tables:
            for rows in source.execute(table.select()).mappings().partitions(10_000):
                target.execute(table.insert(), list(map(dict, rows)))
        serial = "pg_get_serial_sequence('experiments', 'experiment_id')"
        target.exec_driver_sql(f"SELECT setval({serial}, greatest(max(experiment_id), 1)) FROM experiments")

"""The state database: SQLite by default, PostgreSQL by URL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, NullPool, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, OperationalError

from sayagain.errors import UserError, require_extra

_ANY_LOCK_NUMBER = 7_361_790


@contextmanager
def transaction(location: str | Path) -> Iterator[Connection]:
    """One writer at a time, on an up-to-date schema. `location` is a URL or a SQLite file."""
    url = _url(location)
    is_sqlite = url.get_backend_name() == "sqlite"
    engine = create_engine(
        url, poolclass=NullPool, connect_args={"timeout": 60} if is_sqlite else {}
    )
    lock = "BEGIN IMMEDIATE" if is_sqlite else f"SELECT pg_advisory_xact_lock({_ANY_LOCK_NUMBER})"
    try:
        with engine.begin() as db:
            db.execute(text(lock))
            _migrate(db)
            yield db
    except OperationalError as error:
        raise UserError(f"cannot use the database {url!r}: {error.orig}") from None


def _url(location: str | Path) -> URL:
    if isinstance(location, Path):
        location.parent.mkdir(parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(location))
    try:
        url = make_url(location)
    except ArgumentError:
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise UserError("SAYAGAIN_DATABASE_URL must look like postgresql://user@host/database.")
    require_extra("postgres", "psycopg")
    return url.set(drivername="postgresql+psycopg")


def _migrate(db: Connection) -> None:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", "sayagain.store:migrations")
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise UserError(
            "the database was written by a later sayagain. Upgrade to use it."
        ) from None

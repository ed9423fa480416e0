"""Parquet tables, read and written through DuckDB."""

import glob
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

Connection = duckdb.DuckDBPyConnection

# The partition of a turn. Days are UTC.
DAY = "coalesce(strftime(timestamp, '%Y-%m-%d'), 'undated')"
BATCH_TURNS = 20_000


@contextmanager
def connect(**tables: Path | pd.DataFrame) -> Iterator[Connection]:
    """A connection on which each Parquet file, partitioned folder or frame is a named view."""
    with tempfile.TemporaryDirectory() as spill, duckdb.connect() as db:
        db.execute("SET temp_directory = ?", [spill])
        db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        db.execute("SET autoinstall_known_extensions = false")
        for name, table in tables.items():
            if isinstance(table, pd.DataFrame):
                db.register(name, table)
            else:
                files = sorted(table.glob("day=*/*.parquet")) if table.is_dir() else [table]
                # DuckDB takes every path as a pattern.
                exact = [glob.escape(str(file)) for file in files]
                db.read_parquet(exact, hive_partitioning=False).create_view(name)
        yield db


def in_share(unit: str, share: float) -> str:
    """SQL that holds for that share of the units, and always for the same ones."""
    return f"md5_number_lower({unit}) % 1000000 < {1e6 * share}"


def frame(db: Connection, query: str, **parameters: Any) -> pd.DataFrame:
    """Missing numbers are NaN, other missing values None, and lists hold plain dicts."""
    return db.sql(query, params=parameters or None).to_arrow_table().to_pandas()


def records(db: Connection, query: str, **parameters: Any) -> list[dict[str, Any]]:
    return db.sql(query, params=parameters or None).to_arrow_table().to_pylist()


def value(db: Connection, query: str) -> Any:
    return db.execute(query).fetchall()[0][0]


def write_table(db: Connection, query: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    db.sql(query).write_parquet(str(path), compression="zstd")


def write_by_day(db: Connection, query: str, folder: Path, order: str) -> None:
    """One file for each value of the query's `day`. Equal rows give equal bytes, as DVC needs."""
    db.execute(f"CREATE OR REPLACE TEMP TABLE by_day AS SELECT * FROM ({query}) ORDER BY day")
    days = [day for (day,) in db.execute("SELECT DISTINCT day FROM by_day").fetchall()]
    for day in days or ["undated"]:
        rows = f"SELECT * FROM by_day WHERE day = '{day}' ORDER BY {order}"
        write_table(db, rows, folder / f"day={day}" / "part.parquet")
    db.execute("DROP TABLE by_day")


def gather(db: Connection, batches: Iterable[pd.DataFrame]) -> None:
    """Create the table `gathered`, holding one frame in memory at a time."""
    for number, batch in enumerate(batches):
        db.register("batch", pa.Table.from_pandas(batch, preserve_index=False))
        db.execute(f"{'INSERT INTO gathered' if number else 'CREATE TABLE gathered AS'} FROM batch")


def write_batches_by_day(batches: Iterable[pd.DataFrame], folder: Path) -> None:
    """Write frames that have `turn_id` and `day`."""
    with connect() as db:
        gather(db, batches)
        write_by_day(db, "FROM gathered", folder, order="turn_id")


def arrow_batches(db: Connection, query: str, size: int) -> Iterator[pa.RecordBatch]:
    """The query's rows, with a progress bar if they take long."""
    total = value(db, f"SELECT count(*) FROM ({query})")
    with tqdm(total=total, unit=" turns", leave=False, disable=None, delay=1) as progress:
        for batch in db.sql(query).to_arrow_reader(size):
            yield batch
            progress.update(len(batch))


def session_batches(db: Connection, query: str) -> Iterator[pd.DataFrame]:
    """The query's turns in conversation order, in frames that never split a session."""
    waiting = None
    for batch in arrow_batches(db, f"FROM ({query}) ORDER BY session_id, position", BATCH_TURNS):
        turns = pa.Table.from_batches([batch])
        if waiting is not None:
            goes_on = pc.equal(waiting["session_id"], turns["session_id"][0])
            if len(finished := waiting.filter(pc.invert(goes_on))):
                yield finished.to_pandas()
            turns = pa.concat_tables([waiting.filter(goes_on), turns])
        waiting = turns
    if waiting is not None:
        yield waiting.to_pandas()

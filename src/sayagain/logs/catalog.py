"""The optional list of real names: songs, products, places."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from sayagain.errors import UserError
from sayagain.logs.sheets import RAGGED, read_sheet
from sayagain.logs.sources import Source

SCHEMA = pa.schema({"name": pa.string(), "type": pa.string()})
MAX_NAMES = 1_000_000


def read_catalog(path: Path | None) -> pa.Table:
    """A sheet with a `name` column and perhaps a `type`, or a .txt file with a name a line."""
    if path is None:
        return SCHEMA.empty_table()
    source = Source(path, str(path))
    if not path.is_file():
        raise UserError(f"the catalog {path} does not exist. Name a CSV, .xlsx or .txt file.")
    names: set[tuple[str, str]] = set()
    for name, kind in _entries(source):
        names.add((" ".join(name.replace("\0", " ").split()), kind.strip()))
        if len(names) > MAX_NAMES:
            raise UserError(f"{path} has over {MAX_NAMES:,} names. Keep those that users ask for.")
    if not (rows := [{"name": name, "type": kind} for name, kind in sorted(names) if name]):
        raise UserError(f"the catalog {path} holds no names.")
    return pa.Table.from_pylist(rows, SCHEMA)


def _entries(source: Source) -> Iterator[tuple[str, str]]:
    if source.path.name.lower().removesuffix(".gz").endswith(".txt"):
        with source.open() as file:
            yield from ((line, "") for line in file)
    elif source.container in ("csv", "xlsx"):
        for line, cells in read_sheet(source, "name", SCHEMA.names):
            if cells is None:
                raise UserError(f"{source.name}, line {line}: {RAGGED}. Quote names with commas.")
            yield cells["name"], cells.get("type", "")
    else:
        raise UserError(f"{source.name} is no CSV, .xlsx or .txt file. Save the catalog as CSV.")

"""Keeps each file's typed, masked records, so that a growing folder is read only where it grew."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sayagain.logs.readers import Reading
from sayagain.logs.sources import Source
from sayagain.settings import LogSettings
from sayagain.store.folders import locked
from sayagain.workspace.fingerprint import fingerprint

_LIBRARIES = ("duckdb", "openpyxl", "phonenumberslite", "python-stdnum")


class Cache:
    def __init__(self, folder: Path, sources: Iterable[Source], conditions: list[str]) -> None:
        self._folder = folder
        self._entries = {
            source.name: folder / _entry_name([*conditions, source.name, source.version()])
            for source in sources
        }

    def read(self, file: str) -> tuple[pa.Table, Reading] | None:
        try:
            with pq.ParquetFile(self._entries[file], page_checksum_verification=True) as entry:
                rows = entry.read()
            return rows, Reading(**json.loads(rows.schema.metadata[b"reading"]))
        except (OSError, pa.ArrowException):
            # Absent or damaged: the file itself is still there to read.
            return None

    def write(self, file: str, rows: pa.Table, reading: Reading) -> None:
        draft = self._entries[file].with_suffix(".draft")
        described = rows.replace_schema_metadata({"reading": json.dumps(asdict(reading))})
        pq.write_table(described, draft, compression="zstd", write_page_checksum=True)
        draft.replace(self._entries[file])

    def remove_stale(self) -> None:
        """Entries of files that are gone or changed, and drafts of runs that were killed."""
        ours = {*self._folder.glob("*.parquet"), *self._folder.glob("*.draft")}
        for path in ours - set(self._entries.values()):
            path.unlink()


@contextmanager
def open_cache(
    folder: Path, sources: Iterable[Source], key: str, settings: LogSettings
) -> Iterator[Cache]:
    """Locked, so that a second process waits and then finds the work done."""
    reading = settings.model_dump_json(exclude={"path", "session_gap_minutes"})
    with locked(folder):
        opened = Cache(folder, sources, [key, reading, _code()])
        opened.remove_stale()
        yield opened


@cache
def _code() -> str:
    return " ".join([fingerprint("sayagain.logs.loading"), *map(version, _LIBRARIES)])


def _entry_name(conditions: list[str]) -> str:
    return f"{hashlib.sha256(json.dumps(conditions).encode()).hexdigest()[:32]}.parquet"

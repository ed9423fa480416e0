"""One reader for each container. All yield records as JSON text, so that one SQL text types them.

A record's place is its line, or its number where the container has no lines.
"""

import ast
import gzip
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from sayagain.errors import UserError
from sayagain.logs.sheets import MAX_RECORD_LENGTH, read_sheet
from sayagain.logs.sources import Source
from sayagain.schema import TURN_FIELDS

# None stands for a record that could not even be cut into fields.
Records = Iterator[tuple[int, str | None]]


def read_records(source: Source) -> Records:
    return _READERS[source.container](source)


def _read_lines(source: Source) -> Records:
    with source.open() as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_RECORD_LENGTH + 1), ""), 1):
            if len(line) > MAX_RECORD_LENGTH:
                raise UserError(
                    f"{source.name}, line {number} is longer than {MAX_RECORD_LENGTH:,} "
                    "characters. Write one turn on each line."
                )
            if not line.isspace():
                # Files that were joined end to end keep their byte-order marks.
                yield number, line.lstrip("\ufeff")


def _read_json(source: Source) -> Records:
    """A list of turns, one indented turn, or one turn a line, whichever the file's ending."""
    with source.open() as file:
        opening = file.read(1000).lstrip()
        is_document = opening.startswith(("[", "{\n", "{\r"))
        text = opening + file.read() if is_document else ""
    if not is_document:
        yield from _read_lines(source)
        return
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{source.name}, line {error.lineno} is not valid JSON ({error.msg}). "
            "It must hold a list of turns, or one turn on each line."
        ) from None
    except RecursionError:
        raise UserError(f"{source.name} is nested too deeply to be a list of turns.") from None
    yield from enumerate(map(json.dumps, content if isinstance(content, list) else [content]), 1)


def _read_sheet(source: Source) -> Records:
    for line, cells in read_sheet(source, "text", TURN_FIELDS):
        if cells is None:
            yield line, None
            continue
        turn = {name: cell for name, cell in cells.items() if cell or name == "text"}
        for name in ("entities", "asr_alternatives"):
            # pandas writes lists as Python does.
            if turn.get(name, "").startswith("[{'"):
                with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                    turn[name] = json.dumps(ast.literal_eval(turn[name]))
        yield line, json.dumps(turn)


def _read_parquet(source: Source) -> Records:
    try:
        with (gzip.open if source.is_gzipped else open)(source.path, "rb") as file:
            table = pq.ParquetFile(file)
            known = [name for name in table.schema_arrow.names if name in TURN_FIELDS]
            rows = (row for batch in table.iter_batches(columns=known) for row in batch.to_pylist())
            yield from enumerate((json.dumps(row, default=str) for row in rows), 1)
    except (pa.ArrowException, OSError, EOFError):
        raise UserError(f"{source.name} is not a readable Parquet file. Export it again.") from None


_READERS: dict[str | None, Callable[[Source], Records]] = {
    "jsonl": _read_json,
    "json": _read_json,
    "csv": _read_sheet,
    "parquet": _read_parquet,
}

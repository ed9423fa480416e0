"""Delimited text, as spreadsheets save it."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice

from sayagain.errors import UserError
from sayagain.logs.sources import Source

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 20
MAX_RECORD_LENGTH = 1_000_000


def read_sheet(
    source: Source, required: str, known: Collection[str]
) -> Iterator[tuple[int, dict[str, str] | None]]:
    """Each row's line and its known cells; None for a row that does not fit the header."""
    csv.field_size_limit(MAX_RECORD_LENGTH)
    with source.open() as file:
        top = list(islice(file, MAX_TITLE_ROWS + 1))
        skipped, delimiter = _find_header(source, top, required)
        rows = csv.reader(
            chain(top[skipped:], file),
            delimiter=delimiter,
            skipinitialspace=f"{delimiter} " in top[skipped],
            strict=True,
        )
        header = next(rows)
        names = [column_name(cell) for cell in header]
        if twice := sorted({name for name in known if names.count(name) > 1}):
            raise UserError(f"{source.name} has two columns named {twice[0]}. Remove one.")
        width = max(place for place, name in enumerate(names) if name) + 1
        line = skipped + rows.line_num + 1
        try:
            for row in rows:
                if any(cell.strip() for cell in row) and row != header:
                    fits = not any(cell.strip() for cell in row[len(names) :]) and len(row) >= width
                    cells = {n: cell for n, cell in zip(names, row, strict=False) if n in known}
                    yield line, cells if fits else None
                line = skipped + rows.line_num + 1
        except csv.Error as error:
            # After a stray quote there is no telling where the following rows begin.
            raise UserError(
                f"{source.name}, line {line}: {error}. "
                "Enclose a cell that holds quotes in quotes, and double those inside it."
            ) from None


def column_name(cell: str) -> str:
    """'Turn ID', 'turn-id' and 'turnId' all name turn_id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def _find_header(source: Source, top: list[str], required: str) -> tuple[int, str]:
    for number, line in enumerate(top):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if required in map(column_name, cells):
                return number, delimiter
    raise UserError(
        f"{source.name} has no column named {required} in its first {MAX_TITLE_ROWS} lines. "
        "Rename the column, or move the file if it does not belong here."
    )

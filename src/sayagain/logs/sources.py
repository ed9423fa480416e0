"""Finds the log files behind a path or a URL, and opens them."""

import csv
import gzip
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from sayagain.errors import UserError

CONTAINERS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "csv",
    ".parquet": "parquet",
}
ACCEPTED = f"{', '.join(CONTAINERS)}, each gzipped or not"


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """Relative to the folder of logs, so that moving the folder changes no table."""

    @property
    def is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def container(self) -> str | None:
        return CONTAINERS.get(Path(self.path.name.lower().removesuffix(".gz")).suffix)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        opener = gzip.open if self.is_gzipped else open
        try:
            with opener(self.path, "rt", encoding="utf-8-sig", newline="") as file:
                yield file
        except UnicodeDecodeError:
            raise UserError(f"{self.name} is not UTF-8 text. Save it as UTF-8.") from None
        except (gzip.BadGzipFile, EOFError, zlib.error, csv.Error) as error:
            raise UserError(f"{self.name} is damaged ({error}). Export it again.") from None


@contextmanager
def find_sources(location: str, exclude: Iterable[Path | None] = ()) -> Iterator[list[Source]]:
    """Every visible file there, by name. Those with no `container` are not logs."""
    with tempfile.TemporaryDirectory() as scratch:
        root = _download(location, Path(scratch)) if "://" in location else Path(location)
        if not root.exists():
            raise UserError(f"{location} does not exist. Name a log file or a folder of them.")
        if root.is_dir():
            excluded = {path.resolve() for path in exclude if path}
            paths = (path for path in sorted(_walk(root)) if path.resolve() not in excluded)
            found = [Source(path, str(path.relative_to(root))) for path in paths]
        else:
            found = [Source(root, root.name)]
        if not any(source.container for source in found):
            raise UserError(f"found no logs in {location}. Their names must end in {ACCEPTED}.")
        yield found


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Follows links to folders, except one that leads back to where it came from."""
    if (real := folder.resolve()) not in above:
        for path in folder.iterdir():
            if not path.name.startswith("."):
                yield from _walk(path, above | {real}) if path.is_dir() else [path]


def _download(url: str, scratch: Path) -> Path:
    import fsspec

    # The query of a signed URL is a secret, and no part of the file's name.
    shown = url.partition("?")[0].rstrip("/")
    target = scratch / shown.rpartition("/")[2]
    try:
        filesystem, remote = fsspec.url_to_fs(url)
        if Source(target, target.name).container:
            filesystem.get_file(remote, str(target))
        else:
            filesystem.get(remote.rstrip("/") + "/", f"{target}/", recursive=True)
    except Exception as error:  # Each protocol has errors of its own.
        hint = error if isinstance(error, ImportError | ValueError) else type(error).__name__
        raise UserError(f"cannot read {shown} ({hint}). Check the URL and your access.") from None
    return target

"""Folders that are sealed by checksum and appear whole or not at all."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path


def checksums(folder: Path) -> dict[str, str]:
    found = {}
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            found[path.relative_to(folder).as_posix()] = hashlib.file_digest(
                file, "sha256"
            ).hexdigest()
    return found


def content_name(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:12]


def copy_whole(source: Path, target: Path) -> None:
    """Copy to a new folder of read-only files. A crash or a full disk leaves no `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        draft = shutil.copytree(source, Path(scratch) / target.name, copy_function=_copy_to_disk)
        try:
            draft.rename(target)
        except OSError:
            # Targets are named by content, so whoever got there first wrote the same.
            if not target.exists():
                raise


def _copy_to_disk(source: str, target: str) -> None:
    shutil.copyfile(source, target)
    with Path(target).open("rb") as file:
        os.fsync(file.fileno())
    Path(target).chmod(0o444)

"""Which bundle is live. One transaction is the whole switch."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import Connection, insert, select, update

from sayagain.store.tables import releases

Status = Literal["shadow", "live", "retired", "rolled_back"]


@dataclass(frozen=True)
class Release:
    id: str
    status: Status
    replaced: str | None
    """The release that was live before it, to which a rollback returns."""
    created_at: datetime
    changed_at: datetime


def all_releases(db: Connection) -> list[Release]:
    """Newest first."""
    rows = db.execute(select(releases).order_by(releases.c.created_at.desc()))
    return [Release(*row) for row in rows]


def find_release(db: Connection, id: str | None) -> Release | None:
    return next((release for release in all_releases(db) if release.id == id), None)


def live_release(db: Connection) -> Release | None:
    return next((release for release in all_releases(db) if release.status == "live"), None)


def add_in_shadow(db: Connection, id: str) -> None:
    now = datetime.now(UTC)
    db.execute(insert(releases).values(id=id, status="shadow", created_at=now, changed_at=now))


def make_live(db: Connection, id: str) -> None:
    if live := live_release(db):
        _change(db, live.id, status="retired")
    _change(db, id, status="live", replaced=live.id if live else None)


def roll_back(db: Connection, live: Release, to: Release | None) -> None:
    _change(db, live.id, status="rolled_back")
    if to:
        _change(db, to.id, status="live")


def _change(db: Connection, id: str, **values: str | None) -> None:
    changes = update(releases).where(releases.c.id == id)
    db.execute(changes.values(changed_at=datetime.now(UTC), **values))

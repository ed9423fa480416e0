"""The personal indexes that the service reads, one row a user."""

import json
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, delete, select

from sayagain.schema import Habit
from sayagain.store.database import Database, upsert
from sayagain.store.marks import clear_mark, read_mark, set_mark
from sayagain.store.tables import personal_indexes as indexes

_MARK = "personal_indexes"
_OF_A_USER = select(indexes.c.habits).where(indexes.c.user_id == bindparam("user"))


def publish_habits(database: Database, version: str, batches: Iterable[list[dict]]) -> None:
    """Rows have `user_id`, and `habits` as JSON. Each batch commits alone, so nobody waits."""
    with database.shared() as db:
        if habits_version(db) == version:
            return
    for rows in batches:
        with database.shared() as db:
            insert = upsert(db, indexes).values(version=version)
            changed = {"version": version, "habits": insert.excluded.habits}
            db.execute(insert.on_conflict_do_update(index_elements=["user_id"], set_=changed), rows)
    with database.shared() as db:
        db.execute(delete(indexes).where(indexes.c.version != version))
        set_mark(db, _MARK, version)


def suspend_habits(db: Connection) -> None:
    """Until the next are published."""
    clear_mark(db, _MARK, habits_version(db) or "")


def habits_version(db: Connection) -> str | None:
    return read_mark(db, _MARK)


def find_habits(db: Connection, user: str) -> tuple[Habit, ...]:
    stored = json.loads(db.scalar(_OF_A_USER, {"user": user}) or "[]")
    return tuple(Habit(key, text, own, new, tuple(fixes)) for key, text, own, new, fixes in stored)

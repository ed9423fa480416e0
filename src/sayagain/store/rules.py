"""The single rewrites that were rolled back. No release may serve them."""

from sqlalchemy import Connection, delete, select, true

from sayagain.store.audit import log_step
from sayagain.store.database import upsert
from sayagain.store.tables import blocked_rules as table


def blocked_rules(db: Connection) -> frozenset[str]:
    return frozenset(db.scalars(select(table.c.rule)))


def set_blocked(
    db: Connection, rule: str, is_blocked: bool, reason: str, by_review: bool = False
) -> None:
    """A review cannot lift the block of a rollback."""
    if is_blocked:
        change = upsert(db, table).values(rule=rule, by_review=by_review).on_conflict_do_nothing()
        changed = db.execute(change.returning(table.c.rule)).all()
    else:
        lift = delete(table).where(table.c.rule == rule, table.c.by_review if by_review else true())
        changed = db.execute(lift.returning(table.c.rule)).all()
    if changed and is_blocked == (rule in blocked_rules(db)):
        log_step(db, rule, "blocked" if is_blocked else "unblocked", reason)

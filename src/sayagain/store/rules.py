"""The single rewrites that were rolled back. No release may serve them."""

from sqlalchemy import Connection, delete, insert, select

from sayagain.store.audit import log_step
from sayagain.store.tables import blocked_rules as table


def blocked_rules(db: Connection) -> frozenset[str]:
    return frozenset(db.scalars(select(table.c.rule)))


def set_blocked(db: Connection, rule: str, is_blocked: bool, reason: str) -> None:
    if is_blocked != (rule in blocked_rules(db)):
        lift = delete(table).where(table.c.rule == rule)
        db.execute(insert(table).values(rule=rule) if is_blocked else lift)
        log_step(db, rule, "blocked" if is_blocked else "unblocked", reason)

"""The turns that were drawn for annotation, and what people have said of them on the pages."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, func, insert, select, update

from sayagain.store.tables import samples

_ANNOTATION = ("drawn_at", "turn_id", "defect", "cause", "transcript", "sampling_probability")


def add_draw(db: Connection, rows: list[dict[str, Any]]) -> None:
    """Each has `turn_id`, `speaker`, `session_id`, `sampling_probability` and `conversation`."""
    db.execute(insert(samples).values(drawn_at=datetime.now(UTC)), rows)


def latest_draw(db: Connection) -> Sequence[Row]:
    """The `number` and `defect` of each turn, in the order in which to annotate them."""
    latest = select(func.max(samples.c.drawn_at)).scalar_subquery()
    query = select(samples.c.number, samples.c.defect).where(samples.c.drawn_at == latest)
    return db.execute(query.order_by(samples.c.number)).all()


def find_sampled(db: Connection, number: int) -> Row | None:
    return db.execute(select(samples).filter_by(number=number)).one_or_none()


def annotate(
    db: Connection, number: int, defect: bool, cause: str | None, transcript: str | None
) -> None:
    change = update(samples).filter_by(number=number)
    db.execute(change.values(defect=defect, cause=cause, transcript=transcript))


def annotated_draws(db: Connection) -> list[list[dict[str, Any]]]:
    """Each as the rows of a sheet."""
    begun = select(samples.c.drawn_at).where(samples.c.defect.is_not(None))
    query = select(*(samples.c[name] for name in _ANNOTATION)).where(samples.c.drawn_at.in_(begun))
    draws = groupby(db.execute(query.order_by(samples.c.number)), lambda row: row.drawn_at)
    return [[row._asdict() | {"hand_picked": False} for row in rows] for _, rows in draws]

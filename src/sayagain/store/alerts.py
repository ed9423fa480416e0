"""Every alert, and where it has been delivered."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, insert, select, update

from sayagain.schema import Alert
from sayagain.store.tables import alerts, deliveries

_IS_OPEN = alerts.c.closed_at.is_(None)


def record_alerts(db: Connection, current: Sequence[Alert]) -> int:
    """Open the incidents that are new, close those that are over, and count the new."""
    now = datetime.now(UTC)
    is_over = alerts.c.incident.not_in([alert.incident for alert in current])
    db.execute(update(alerts).where(_IS_OPEN, is_over).values(closed_at=now))
    known = {alert.incident for alert in open_alerts(db).values()}
    new = [alert for alert in current if alert.incident not in known]
    for alert in new:
        values = {"incident": alert.incident, "title": alert.title, "body": alert.body}
        db.execute(insert(alerts).values(raised_at=now, **values))
    return len(new)


def open_alerts(db: Connection) -> dict[int, Alert]:
    rows = db.execute(select(alerts).where(_IS_OPEN).order_by(alerts.c.id))
    return {row.id: Alert(row.incident, row.title, row.body) for row in rows}


def undelivered(db: Connection, destination: str) -> dict[int, Alert]:
    done = select(deliveries.c.alert_id).where(deliveries.c.destination == destination)
    delivered = set(db.scalars(done))
    return {id: alert for id, alert in open_alerts(db).items() if id not in delivered}


def record_delivery(db: Connection, alert_id: int, destination: str) -> None:
    values = {"alert_id": alert_id, "destination": destination, "delivered_at": datetime.now(UTC)}
    db.execute(insert(deliveries).values(values))

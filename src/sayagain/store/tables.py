"""The tables as they are today. A change here needs a migration."""

from sqlalchemy import Column, DateTime, Index, Integer, MetaData, String, Table, Text

metadata = MetaData()

releases = Table(
    "releases",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("status", String(16), nullable=False),
    Column("replaced", String(32)),
    Column("created_at", DateTime(timezone=True), nullable=False),
    Column("changed_at", DateTime(timezone=True), nullable=False),
)
_is_live = releases.c.status == "live"
Index("one_live", releases.c.status, unique=True, sqlite_where=_is_live, postgresql_where=_is_live)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("incident", String(200), nullable=False),
    Column("title", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("raised_at", DateTime(timezone=True), nullable=False),
    Column("closed_at", DateTime(timezone=True)),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("alert_id", Integer, primary_key=True),
    Column("destination", String(64), primary_key=True),
    Column("delivered_at", DateTime(timezone=True), nullable=False),
)

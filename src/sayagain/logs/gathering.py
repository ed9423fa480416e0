"""A workspace's inputs, joined with what its database adds to them and takes away."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa
from sqlalchemy import Connection as Transaction

from sayagain.logs.annotations import merge_sheets, read_sheet_of_annotations
from sayagain.logs.ingest import Intake, ingest
from sayagain.logs.privacy import hashed_id
from sayagain.logs.served import FindDecisions
from sayagain.logs.tables import Connection
from sayagain.store.database import opened
from sayagain.store.decisions import as_table, find_decisions
from sayagain.store.erasures import erased_ids
from sayagain.store.posted import all_records
from sayagain.store.samples import annotated_draws
from sayagain.workspace import Workspace


def ingest_own_logs(
    db: Connection,
    workspace: Workspace,
    posted: Iterable[str],
    decisions: FindDecisions,
    erased: frozenset[str],
) -> Intake:
    settings = workspace.settings
    return ingest(
        *(db, workspace.locate(settings.logs.path), workspace.key(), settings.logs),
        *(workspace.sheets, posted, decisions),
        cache=workspace.ingest_cache,
        erased=erased,
        retention_days=settings.privacy.retention_days,
    )


def ingest_now(
    db: Connection, workspace: Workspace, other_logs: str | None = None, **changes: Any
) -> Intake:
    """Its own logs and posted turns, or else other logs, read with these changes of settings."""
    with opened(workspace.database) as database, database.shared() as state:
        erased = erased_ids(state)

        def decisions(ids: list[str]) -> pa.Table:
            return as_table(find_decisions(state, ids))

        if other_logs is None:
            posted = (one for table in all_records(state) for one in table["record"].to_pylist())
            return ingest_own_logs(db, workspace, posted, decisions, erased)
        settings, key = workspace.settings.logs.model_copy(update=changes), workspace.key()
        return ingest(db, other_logs, key, settings, workspace.sheets, (), decisions, erased=erased)


def gather_annotations(state: Transaction, workspace: Workspace) -> pa.Table:
    """From the review pages and then the sheets, less those of erased turns."""
    sheets = [*annotated_draws(state), *map(read_sheet_of_annotations, workspace.annotation_sheets)]
    erased, key = erased_ids(state, of_turns=True), workspace.key()
    return merge_sheets(
        [row for row in sheet if hashed_id(key, row["turn_id"]) not in erased] for sheet in sheets
    )

"""The logs as they are now, for the commands that cannot wait for a run of the pipeline."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from sayagain.interpreter.model import Interpreter
from sayagain.logs.annotations import MATCHED
from sayagain.logs.gathering import gather_annotations, ingest_now
from sayagain.logs.rules import find_rejects, split_rejects, stop_if_too_many_rejects
from sayagain.logs.tables import Connection, connect, session_batches, value
from sayagain.store.database import opened
from sayagain.workspace import Workspace

_NO_LABELS = """CREATE OR REPLACE TEMP TABLE labels (
    turn_id TEXT, defect_probability DOUBLE, defect BOOLEAN, held_out BOOLEAN)"""


@contextmanager
def current_traffic(workspace: Workspace) -> Iterator[Connection]:
    """With `turns` and `annotations`, as `validate` would make them."""
    with connect() as db:
        ingest_now(db, workspace)
        find_rejects(db)
        stop_if_too_many_rejects(
            db, workspace.settings.validation.max_bad_share, "Mend the export."
        )
        split_rejects(db)
        with opened(workspace.database) as database, database.shared() as state:
            db.register("given_annotations", gather_annotations(state, workspace))
        db.execute(f"CREATE TABLE annotations AS {MATCHED}")
        yield db


def label_sessions(db: Connection, workspace: Workspace, interpreter: Path, sessions: str) -> None:
    """Create `labels` for every turn of the sessions that the query gives."""
    db.execute(_NO_LABELS)
    turns = f"FROM turns WHERE session_id IN ({sessions})"
    if value(db, f"SELECT EXISTS ({turns})"):
        model = Interpreter(interpreter, workspace.vector_cache)
        threshold = workspace.settings.interpreter.threshold
        columns = db.table("labels").columns
        found = [model.read(b).labels(threshold)[columns] for b in session_batches(db, turns)]
        db.register("labelled", pd.concat(found))
        db.execute("INSERT INTO labels FROM labelled")

"""sayagain label and sayagain rewrite: logs through the newest trained models."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import pandas as pd

from sayagain.bundle import Bundle, newest_trained
from sayagain.cli.results import ResultFile
from sayagain.logs.ingest import ingest
from sayagain.logs.rules import find_rejects, split_rejects, stop_if_too_many_rejects
from sayagain.logs.tables import Connection, arrow_batches, connect, session_batches
from sayagain.workspace import Workspace

LABEL_COLUMNS = [
    "turn_id",
    "defect_probability",
    "defect",
    "cause",
    "cause_probability",
    "feedback_type",
    "evidence",
]


def label_logs(logs: str, out: Path, folder: Path) -> None:
    from sayagain.attribution.model import find_causes
    from sayagain.interpreter.model import Interpreter

    workspace, result = Workspace.open(folder), ResultFile(out, logs, LABEL_COLUMNS)
    with _replay(logs, workspace) as (bundle, db):
        interpreter = Interpreter(bundle.interpreter, workspace.vector_cache)

        def label_batch(turns: pd.DataFrame) -> pd.DataFrame:
            labels = interpreter.read(turns).labels(bundle.threshold)
            labelled = pd.concat([turns.drop(columns="turn_id"), labels], axis=1)
            return labels.join(find_causes(bundle.attributor, labelled, logs))

        result.write(map(label_batch, session_batches(db, "FROM turns")))


def rewrite_logs(logs: str, out: Path, folder: Path) -> None:
    from sayagain.rewriter import Rewriter
    from sayagain.rewriting.requests import AS_REQUESTS, to_request

    columns = {"turn_id": "string", "rewrite": "string", "provider": "string", "confidence": float}
    workspace, result = Workspace.open(folder), ResultFile(out, logs, list(columns))
    with _replay(logs, workspace) as (bundle, db):
        decide = lru_cache(100_000)(Rewriter.load(bundle.rewriter).decide)

        def rewrite_batch(rows: list[dict]) -> pd.DataFrame:
            decisions = ((row["turn_id"], decide(to_request(row))) for row in rows)
            rewrites = [
                (turn_id, d.text if d.action == "rewrite" else None, d.provider, d.confidence)
                for turn_id, d in decisions
            ]
            return pd.DataFrame(rewrites, columns=list(columns)).astype(columns)

        batches = arrow_batches(db, f"{AS_REQUESTS} ORDER BY session_id, position", size=1000)
        result.write(rewrite_batch(batch.to_pylist()) for batch in batches)


@contextmanager
def _replay(logs: str, workspace: Workspace) -> Iterator[tuple[Bundle, Connection]]:
    bundle, settings = newest_trained(workspace), workspace.settings
    with connect() as db:
        intake = ingest(db, logs, workspace.key(), settings.logs, workspace.annotation_sheet)
        find_rejects(db)
        stop_if_too_many_rejects(db, settings.validation.max_bad_share, "Nothing was written.")
        skipped = split_rejects(db)
        yield bundle, db
    print(f"Read {intake.records:,} records, of which {intake.duplicates:,} were duplicates.")
    for reason, count in skipped.items():
        print(f"Skipped {count:,} where {reason}.")

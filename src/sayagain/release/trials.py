"""What a rewriter does to turns whose transcript is known. Trials hold no words."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from sayagain.bundle import Bundle
from sayagain.rewriting.meanings import Row, errors_saved
from sayagain.rewriting.model import RewriteModel
from sayagain.rewriting.nlu import Understands
from sayagain.rewriting.requests import to_request
from sayagain.schema import Decision
from sayagain.store.folders import content_name
from sayagain.text.distance import word_errors

COLUMNS = {"case": "string", "weight": float, "was_right": bool, "gain": int}


def run_trials(rows: Iterable[Row], decide: Callable[[Row], Decision]) -> pd.DataFrame:
    """Nothing behind `decide` may have seen the row."""
    trials = []
    for row in (row for row in rows if row["weight"] > 0 and not row["is_open"]):
        gain = np.sign(errors_saved(row, decide(row).text))
        was_right = word_errors(row["text"], row["meant"]) == 0
        trials.append((_case(row), row["weight"], was_right, gain))
    return pd.DataFrame(trials, columns=list(COLUMNS)).astype(COLUMNS)


def trials_of(release: Bundle, rows: list[Row], understands: Understands | None) -> pd.DataFrame:
    """A release on today's transcripts. For those that it learned from, its own trials stand."""
    stored = pd.read_parquet(release.trials)
    tried = set(stored.case)
    if not (fresh := [row for row in rows if _case(row) not in tried]):
        return stored
    rewriter = RewriteModel.load(release.rewriter, understands)
    return pd.concat([stored, run_trials(fresh, lambda row: rewriter.decide(to_request(row, {})))])


def _case(row: Row) -> str:
    """A corrected transcript, or another log's turn under the same id, is a new case."""
    return content_name((row["turn_id"], row["text"], row["meant"]))

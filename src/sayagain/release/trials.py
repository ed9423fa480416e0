"""What a rewriter does to turns whose transcript is known. Trials hold no words."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from sayagain.bundle import Bundle
from sayagain.rewriter import Rewriter
from sayagain.rewriting.requests import to_request
from sayagain.text.distance import word_errors, word_gain

COLUMNS = {"turn_id": "string", "weight": float, "was_right": bool, "gain": int}


def run_trials(
    rows: Iterable[dict[str, Any]], rewriter_for: Callable[[int], Rewriter]
) -> pd.DataFrame:
    """`rewriter_for` gives, for a fold, a rewriter that never saw these turns."""
    trials = []
    for row in (row for row in rows if row["weight"] > 0):
        heard, meant = row["text"], row["meant"]
        served = rewriter_for(row["fold"]).decide(to_request(row)).text
        was_right = word_errors(heard, meant) == 0
        trials.append((row["turn_id"], row["weight"], was_right, word_gain(heard, served, meant)))
    return pd.DataFrame(trials, columns=list(COLUMNS)).astype(COLUMNS)


def trials_of(release: Bundle, rows: list[dict[str, Any]]) -> pd.DataFrame:
    """A release on today's transcripts. For those that it learned from, its own trials stand."""
    stored = pd.read_parquet(release.trials)
    tried = set(stored.turn_id)
    if not (fresh := [row for row in rows if row["turn_id"] not in tried]):
        return stored
    rewriter = Rewriter.load(release.rewriter)
    return pd.concat([stored, run_trials(fresh, lambda _: rewriter)])

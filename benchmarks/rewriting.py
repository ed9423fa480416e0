"""Rewrites on DSTC2 and SLURP, beside serving the nearest request that worked.

A win brings a request nearer, in words, to its transcript; a loss takes it further.
"""

import pandas as pd
from rapidfuzz import fuzz, process

from benchmarks.harness import Bench, read_truth, read_turns
from sayagain.logs.tables import connect, frame
from sayagain.text.distance import word_errors
from sayagain.workspace import Workspace

MIN_SIMILARITY = 80


def measure(bench: Bench) -> dict[str, float]:
    figures = {}
    for name in ("dstc2", "slurp"):
        learn, logs = bench.data / name / "learn", bench.data / name / "eval/logs"
        turns = read_truth(bench.data / name / "eval/truth.csv").merge(read_turns(logs))
        served = {}
        for run, sheet in ((name, learn / "annotations.csv"), (f"{name}_unlabelled", None)):
            workspace = bench.learn(run, learn / "logs", sheet)
            rewrites = bench.replay("rewrite", logs, workspace).set_index("turn_id").rewrite
            served[run] = turns.turn_id.map(rewrites).fillna(turns.text)
        served[f"baseline_{name}"] = _nearest_that_worked(workspace, turns.text)
        for run, texts in served.items():
            figures |= {f"{run}_{key}": figure for key, figure in _score(turns, texts).items()}
    return figures


def _score(turns: pd.DataFrame, served: pd.Series) -> dict[str, float]:
    before, after = (
        pd.Series(map(word_errors, texts, turns.transcript)) for texts in (turns.text, served)
    )
    return {
        "wins": (after < before).sum(),
        "losses": (after > before).sum(),
        "word_error_reduction": 1 - after.sum() / before.sum(),
        "correct_turns_broken": (after[before == 0] > 0).mean(),
    }


def _nearest_that_worked(workspace: Workspace, texts: pd.Series) -> pd.Series:
    with connect(attempts=workspace.attempts) as db:
        worked = frame(
            db,
            """SELECT text FROM attempts WHERE NOT defect
               GROUP BY text HAVING count(DISTINCT speaker) >= 3 ORDER BY text""",
        ).text.tolist()

    def nearest(text: str) -> str:
        match = process.extractOne(text, worked, scorer=fuzz.ratio, score_cutoff=MIN_SIMILARITY)
        return match[0] if match else text

    return texts.map(nearest)

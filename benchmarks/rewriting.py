"""Rewrites on DSTC2 and SLURP, beside serving the nearest request that worked."""

import json

import pandas as pd
from rapidfuzz import fuzz, process

from benchmarks.harness import Bench, read_truth, read_turns
from benchmarks.scoring import plain, score_rewrites
from sayagain.logs.tables import connect, frame
from sayagain.workspace import Workspace

SETS = ("dstc2", "slurp")
MIN_SIMILARITY = 80


class Evaluation:
    def __init__(self, bench: Bench, name: str) -> None:
        self._bench, folder = bench, bench.data / name
        self.learn, self._logs = folder / "learn/logs", folder / "eval/logs"
        self.annotations = folder / "learn/annotations.csv"
        self.turns = read_truth(folder / "eval/truth.csv").merge(read_turns(self._logs))
        self._keywords = json.loads((folder / "eval/keywords.json").read_text())

    def served_by(self, workspace: Workspace) -> pd.Series:
        rewrites = self._bench.replay("rewrite", self._logs, workspace).set_index("turn_id").rewrite
        return self.turns.turn_id.map(rewrites).fillna(self.turns.text)

    def score(self, run: str, served: pd.Series) -> dict[str, float]:
        """Over the turns that `served` has."""
        scores = score_rewrites(self.turns.loc[served.index], served, self._keywords)
        return {f"{run}_{key}": figure for key, figure in scores.items()}


def measure(bench: Bench) -> dict[str, float]:
    figures = {}
    for name in SETS:
        test = Evaluation(bench, name)
        served = test.served_by(bench.learn(name, test.learn, test.annotations))
        annotated = set(read_truth(test.annotations).transcript.map(plain))
        is_new = ~test.turns.transcript.map(plain).isin(annotated)
        unlabelled = bench.learn(f"{name}_unlabelled", test.learn, None)
        figures |= (
            test.score(name, served)
            | test.score(f"{name}_in_no_annotation", served[is_new])
            | test.score(f"{name}_unlabelled", test.served_by(unlabelled))
            | test.score(f"baseline_{name}", _nearest_that_worked(unlabelled, test.turns.text))
        )
    return figures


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

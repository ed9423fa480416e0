"""Trains the arbiter, tries it on held-out turns, and lists what it would rewrite."""

from collections import Counter

import pandas as pd

from sayagain.logs.tables import Connection, connect, frame, records
from sayagain.release.trials import run_trials
from sayagain.rewriter import Rewriter
from sayagain.rewriting.examples import TRANSCRIBED, known_meanings
from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.requests import AS_REQUESTS, to_request
from sayagain.rewriting.safety import learn_protected_words, looks_english
from sayagain.rewriting.training import ArbiterTraining, make_examples
from sayagain.schema import FOLDS, NO_FOLD
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage

REPLAYED_DEFECTS = 3000


def arbiter(workspace: Workspace) -> Result:
    settings = workspace.settings
    tables = ("turns", "annotations", "attempts", "pairs", "requests", "graph", "generated")
    with connect(**{name: getattr(workspace, name) for name in tables}) as db:
        said = frame(db, "SELECT DISTINCT text, entities FROM attempts")
        protected = learn_protected_words(said, settings.safety)
        unstated = "FROM attempts SEMI JOIN (FROM turns WHERE locale IS NULL) USING (turn_id)"
        is_english = looks_english(frame(db, f"SELECT DISTINCT text {unstated}").text)
        knowledge = {
            fold: Knowledge.gather(db, fold, settings.mining.min_users)
            for fold in range(NO_FOLD, FOLDS)
        }
        rows, source = known_meanings(db, settings.arbiter.min_transcripts)
        examples = make_examples(rows if is_english else [], knowledge, protected)
        training = ArbiterTraining(examples, settings.arbiter.precision, settings.seed)
        rewriters = {f: Rewriter(knowledge[f], protected, training.arbiter(f)) for f in knowledge}

        rewriters[NO_FOLD].save(workspace.rewriter)
        trials = run_trials(records(db, TRANSCRIBED), rewriters.__getitem__)
        trials.to_parquet(workspace.trials)
        _proposals(db, rewriters[NO_FOLD]).to_parquet(workspace.proposals)

    outcomes = Counter(trials.gain)
    threshold = rewriters[NO_FOLD].arbiter.threshold
    return Result(
        f"learned from {len(rows):,} {source}; "
        + ("it always abstains" if threshold is None else f"its threshold is {threshold}"),
        metrics={
            "is_english": is_english,
            "learned_from": source,
            "examples": len(examples),
            "threshold": threshold,
            "held_out": {"turns": len(trials), "wins": outcomes[1], "losses": outcomes[-1]},
        },
        plots={"arbiter_precision": training.precision_curve(NO_FOLD)},
    )


def _proposals(db: Connection, rewriter: Rewriter) -> pd.DataFrame:
    """What the rewriter would do to the latest defects, for the report."""
    defects = records(
        db,
        f"""SELECT requests.*, speaker FROM ({AS_REQUESTS}) requests JOIN attempts USING (turn_id)
            WHERE defect ORDER BY timestamp DESC, turn_id LIMIT {REPLAYED_DEFECTS}""",
    )
    rewrites = [
        (row["text"], decision.text, decision.provider, decision.confidence, row["speaker"])
        for row in defects
        if (decision := rewriter.decide(to_request(row))).action == "rewrite"
    ]
    table = pd.DataFrame(rewrites, columns=["text", "rewrite", "provider", "confidence", "speaker"])
    return table.astype("string").astype({"confidence": float})


if __name__ == "__main__":
    run_stage("arbiter", arbiter)

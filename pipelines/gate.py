"""Judges the candidate. Hold and fail are results, so the stage succeeds either way."""

import pandas as pd

from sayagain.bundle import Bundle
from sayagain.errors import UserError
from sayagain.logs.tables import connect, records
from sayagain.release.gate import check_interpreter, check_rewriter
from sayagain.release.trials import trials_of
from sayagain.rewriting.meanings import TRANSCRIBED, TRANSCRIBED_TABLES
from sayagain.rewriting.nlu import connect_nlu
from sayagain.schema import Verdict
from sayagain.store.database import transaction
from sayagain.store.releases import live_release
from sayagain.workspace import Workspace, write_json
from sayagain.workspace.stage import Result, run_stage


def gate(workspace: Workspace) -> Result:
    candidate = Bundle.open(workspace.candidate)
    trials, live_trials = pd.read_parquet(candidate.trials), _live_trials(workspace, candidate)
    checks = (
        *check_rewriter(trials, live_trials, workspace.settings.gate),
        check_interpreter(workspace.metrics("monitor")["interpreter"]),
    )
    verdict = Verdict(candidate.id, checks)
    write_json(workspace.verdict, verdict.to_dict())
    return Result(verdict.outcome)


def _live_trials(workspace: Workspace, candidate: Bundle) -> pd.DataFrame | None:
    with transaction(workspace.database) as db:
        live = live_release(db)
    if live is None or live.id == candidate.id:
        return None
    try:
        release = Bundle.open(workspace.releases / live.id)
    except UserError as error:
        raise UserError(f"{error} It is live: restore it, or run sayagain rollback.") from None
    with connect(**workspace.tables(*TRANSCRIBED_TABLES)) as tables:
        return trials_of(release, records(tables, TRANSCRIBED), connect_nlu(workspace))


if __name__ == "__main__":
    run_stage("gate", gate)

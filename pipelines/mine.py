"""Finds rephrase pairs, and how each request fares."""

from sayagain.logs.tables import connect, records, write_table
from sayagain.rewriting.mining import REQUESTS, find_attempts, find_pairs
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def mine(workspace: Workspace) -> Result:
    with connect(turns=workspace.turns, labels=workspace.labels) as db:
        find_attempts(db)
        find_pairs(db, workspace.settings.mining)
        write_table(db, "FROM pairs", workspace.pairs)
        write_table(db, REQUESTS, workspace.requests)
        attempts = (
            "SELECT COLUMNS(lambda name: name NOT LIKE 'signal_%') FROM attempts ORDER BY turn_id"
        )
        write_table(db, attempts, workspace.attempts)
        (found,) = records(db, "SELECT count(*) pairs, count(*) FILTER (worked) worked FROM pairs")
    return Result(f"{found['pairs']:,} rephrases, of which {found['worked']:,} worked", found)


if __name__ == "__main__":
    run_stage("mine", mine)

"""Finds rephrases, how each request fares, and the real names of things."""

import pandas as pd
import pyarrow.parquet as pq

from sayagain.logs.tables import connect, write_table
from sayagain.rewriting.follow_ups import KINDS, find_follow_ups
from sayagain.rewriting.mining import find_attempts, find_requests
from sayagain.rewriting.names import learn_names
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def mine(workspace: Workspace) -> Result:
    settings, min_users = workspace.settings, workspace.settings.mining.min_users
    with connect(**workspace.tables("turns", "labels", "annotations")) as db:
        find_attempts(db)
        find_requests(db, min_users)
        db.register("follow_ups", follow_ups := find_follow_ups(db, settings.mining))
        db.execute("CREATE VIEW pairs AS FROM follow_ups WHERE kind = 'rephrase'")
        tables = ("attempts", "transcripts", "requests", "follow_ups", "pairs")
        for name, path in workspace.tables(*tables).items():
            write_table(db, f"FROM {name}", path)
        catalog = pd.read_parquet(workspace.catalog)
        names = learn_names(db, catalog, settings.safety.protected_entities, min_users)
    pq.write_table(names, workspace.names)

    kinds = {kind: int((follow_ups.kind == kind).sum()) for kind in KINDS}
    worked = int(follow_ups.worked[follow_ups.kind == "rephrase"].sum())
    return Result(
        f"{kinds['rephrase']:,} rephrases, of which {worked:,} worked; {len(names):,} names",
        {
            "pairs": kinds["rephrase"],
            "worked": worked,
            "after_a_failure": kinds,
            "names": len(names),
        },
    )


if __name__ == "__main__":
    run_stage("mine", mine)

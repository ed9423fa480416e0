"""Finds rephrases, how each request fares, and the real names of things."""

import pandas as pd
import pyarrow.parquet as pq

from sayagain.logs.tables import connect, frame, value, write_table
from sayagain.rewriting.follow_ups import KINDS
from sayagain.rewriting.mining import TABLES, mine_tables
from sayagain.rewriting.names import learn_names
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def mine(workspace: Workspace) -> Result:
    settings, min_users = workspace.settings, workspace.settings.mining.min_users
    with connect(**workspace.tables("turns", "labels", "annotations")) as db:
        mine_tables(db, settings.mining)
        for name, path in workspace.tables(*TABLES).items():
            write_table(db, f"FROM {name}", path)
        follow_ups = frame(db, "SELECT kind, worked FROM follow_ups")
        withdrawn = value(db, "SELECT count(*) FROM withdrawn WHERE is_current")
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
            "rescues": int((follow_ups.kind == "rescue").sum()),
            "withdrawn": withdrawn,
        },
    )


if __name__ == "__main__":
    run_stage("mine", mine)

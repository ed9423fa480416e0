"""Solves the Markov chain: once on everything, and once without each fold."""

import pandas as pd

from sayagain.rewriting.graph import solve_graph
from sayagain.rewriting.rules import write_rules
from sayagain.schema import FOLDS, NO_FOLD
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def graph(workspace: Workspace) -> Result:
    requests, pairs = pd.read_parquet(workspace.requests), pd.read_parquet(workspace.pairs)
    min_users = workspace.settings.mining.min_users
    rules = {
        fold: solve_graph(
            requests[requests.without_fold == fold], pairs[pairs.fold != fold], min_users
        )
        for fold in range(NO_FOLD, FOLDS)
    }
    write_rules(rules, workspace.graph)
    return Result(f"{len(rules[NO_FOLD]):,} candidate rewrites", {"rewrites": len(rules[NO_FOLD])})


if __name__ == "__main__":
    run_stage("graph", graph)

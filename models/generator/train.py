"""The train_generator stage."""

import pandas as pd

from sayagain.rewriting.generation import recurring_failures, supported, training_pairs
from sayagain.rewriting.rules import COLUMNS, write_rules
from sayagain.schema import FOLDS, NO_FOLD
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def train_generator(workspace: Workspace) -> Result:
    settings, min_users = workspace.settings.generator, workspace.settings.mining.min_users
    pairs, requests = pd.read_parquet(workspace.pairs), pd.read_parquet(workspace.requests)
    examples = training_pairs(pairs, requests, min_users)
    metrics = {"pairs": len(examples), "min_pairs": settings.min_pairs}
    if len(examples) < settings.min_pairs:
        write_rules({NO_FOLD: pd.DataFrame(columns=list(COLUMNS))}, workspace.generated)
        return Result(
            f"not trained: {len(examples)} distinct pairs, and it needs {settings.min_pairs}",
            metrics | {"steps": 0, "rewrites": 0},
            # DVC cannot draw an empty series.
            plots={"generator_loss": [{"step": 0, "loss": 0}]},
        )

    # These take seconds to import, which a small log need not wait for.
    import torch

    from ..training import loss_plot
    from .seq2seq import Generator

    torch.manual_seed(workspace.settings.seed)
    generator = Generator(settings.model)
    losses = generator.fine_tune(list(examples.source), list(examples.text), settings.max_steps)
    failures = recurring_failures(requests, min_users, settings.max_requests)
    proposals = pd.DataFrame(generator.propose(list(failures.text)), columns=["text", "score"])
    proposals = proposals.assign(key=list(failures.key)).round(4)
    generator.save(workspace.generator)

    folds = range(NO_FOLD, FOLDS)
    rules = {fold: supported(proposals, pairs, requests, fold, min_users) for fold in folds}
    write_rules(rules, workspace.generated)
    return Result(
        f"fine-tuned on {len(examples):,} pairs; {len(rules[NO_FOLD]):,} candidate rewrites",
        metrics | {"steps": len(losses), "final_loss": losses[-1], "rewrites": len(rules[NO_FOLD])},
        plots={"generator_loss": loss_plot(losses)},
    )


if __name__ == "__main__":
    run_stage("train_generator", train_generator)

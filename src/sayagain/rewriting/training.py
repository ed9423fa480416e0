"""Trains the arbiter, and tries it on turns that nothing in it has seen.

Each example's shortlist comes from knowledge without its fold. Its trial also uses trees and a
threshold that were fitted without that fold, so the gate can trust the outcome.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import lightgbm
import numpy as np
from tqdm import tqdm

from sayagain.rewriting.arbiter import Arbiter, Trees
from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.requests import to_request
from sayagain.rewriting.shortlist import FEATURES, Shortlist, Shortlister
from sayagain.schema import FOLDS, Request
from sayagain.text.distance import word_gain
from sayagain.text.normalise import request_key

MIN_WINS_TO_LEARN = 15
THRESHOLDS = np.arange(0.1, 0.99, 0.02).round(2)
# Added to the losses, so that a handful of lucky wins cannot set a threshold.
IMAGINED_LOSSES = 2
ROUNDS = 250
TREES = {
    "objective": "binary",
    "learning_rate": 0.03,
    "num_leaves": 12,
    "min_data_in_leaf": 15,
    "feature_fraction": 0.4,
    "extra_trees": True,
    "lambda_l2": 3,
    "max_bin": 63,
    "deterministic": True,
    "force_row_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


@dataclass(frozen=True)
class Example:
    request: Request
    meant: str
    fold: int
    shortlist: Shortlist

    def gain(self, text: str) -> int:
        return word_gain(self.request.text, text, self.meant)


def make_examples(
    rows: list[dict[str, Any]], knowledge: dict[int, Knowledge], protected: frozenset[str]
) -> list[Example]:
    """Each row as it was, and each known text once more as if nobody had said it before.

    In a log, a correct request has mostly been seen and a new text is mostly a mishearing. Without
    the second kind of example, the arbiter would rewrite every request that is merely new.
    """
    shortlisters = [Shortlister(knowledge[fold], protected) for fold in range(FOLDS)]
    examples, met = [], set()
    for row in tqdm(rows, "Proposing", leave=False, disable=None, delay=1):
        request, views = to_request(row), [shortlisters[row["fold"]]]
        key = request_key(request.text)
        if key not in met and (unaware := views[0].as_if_unseen(request.text)):
            met.add(key)
            views.append(unaware)
        examples += [
            Example(request, row["meant"], row["fold"], v.shortlist(request)) for v in views
        ]
    return examples


class ArbiterTraining:
    def __init__(self, examples: Sequence[Example], precision: float, seed: int) -> None:
        self._examples = examples
        self._precision = precision
        self._seed = seed
        self._gains = [[e.gain(c.text) for c in e.shortlist.candidates] for e in examples]
        self._trees = cache(self._fit_trees)

    def arbiter(self, without_fold: int) -> Arbiter:
        """Its threshold goes only as low as the rewrites that this adds keep the precision.

        The mean precision would let many sure wins pay for a tail of coin flips.
        """
        odds = self._precision / (1 - self._precision)
        curve = self.precision_curve(without_fold)
        good = [point for point in reversed(curve) if point["precision"] >= self._precision]
        best = max(good, key=lambda point: point["wins"] - odds * point["losses"], default=None)
        return Arbiter(self._trees(frozenset({without_fold})), best["threshold"] if best else None)

    def precision_curve(self, without_fold: int) -> list[dict[str, float]]:
        """Wins and losses at each threshold, by cross-validation over the remaining folds."""
        outcomes = []
        for fold in set(range(FOLDS)) - {without_fold}:
            trees = self._trees(frozenset({fold, without_fold}))
            for example, gains in zip(self._examples, self._gains, strict=True):
                if trees and gains and example.fold == fold:
                    _, merits = trees.assess(example.shortlist.features)
                    outcomes.append((merits.max(), gains[merits.argmax()]))
        merit, gain = np.array(outcomes).reshape(-1, 2).T
        curve = []
        for threshold in THRESHOLDS.tolist():
            wins, losses = (int((gain[merit >= threshold] == sign).sum()) for sign in (1, -1))
            precision = round(wins / (wins + losses + IMAGINED_LOSSES), 4)
            curve.append(
                {"threshold": threshold, "wins": wins, "losses": losses, "precision": precision}
            )
        return curve

    def _fit_trees(self, without_folds: frozenset[int]) -> Trees | None:
        kept = [n for n, example in enumerate(self._examples) if example.fold not in without_folds]
        gains = np.array([gain for n in kept for gain in self._gains[n]])
        if (gains > 0).sum() < MIN_WINS_TO_LEARN:
            return None
        features = np.vstack([self._examples[n].shortlist.features for n in kept])
        datasets = (
            lightgbm.Dataset(features, outcomes, feature_name=list(FEATURES))
            for outcomes in (gains > 0, gains < 0)
        )
        return Trees(*(lightgbm.train(TREES | {"seed": self._seed}, d, ROUNDS) for d in datasets))

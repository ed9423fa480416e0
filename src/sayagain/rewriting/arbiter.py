"""Picks one candidate from a shortlist, or abstains."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from lightgbm import Booster

from sayagain.rewriting.shortlist import Shortlist
from sayagain.schema import Candidate

# Making a request worse costs more than making one better gains.
COST_OF_A_LOSS = 1.5


class Trees(NamedTuple):
    """The chance that a candidate lies nearer than the original to what was meant, or further."""

    win: Booster
    loss: Booster

    def assess(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's chance of a win, and its merit: that chance less the cost of a loss."""
        win, loss = (np.asarray(trees.predict(features, num_threads=1)) for trees in self)
        return win, win - COST_OF_A_LOSS * loss


@dataclass(frozen=True)
class Arbiter:
    trees: Trees | None
    """None where there was too little to learn from."""
    threshold: float | None
    """The least merit that is served. None where no threshold reached the wanted precision."""

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = json.loads(path.read_text())
        trees = [Booster(model_str=text) for text in stored["trees"]]
        return cls(Trees(*trees) if trees else None, stored["threshold"])

    def save(self, path: Path) -> None:
        trees = [booster.model_to_string() for booster in self.trees or ()]
        path.write_text(json.dumps({"threshold": self.threshold, "trees": trees}))

    def choose(self, shortlist: Shortlist) -> tuple[Candidate, float] | None:
        """The best candidate and its chance of a win, if it is good enough."""
        if self.trees is None or self.threshold is None or not shortlist.candidates:
            return None
        win, merit = self.trees.assess(shortlist.features)
        best = int(merit.argmax())
        if merit[best] < self.threshold:
            return None
        return shortlist.candidates[best], float(win[best])

"""Picks one candidate from a shortlist, or abstains."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import lightgbm

from sayagain.rewriting.shortlist import Shortlist
from sayagain.schema import Candidate


@dataclass(frozen=True)
class Arbiter:
    trees: lightgbm.Booster | None
    """None where there was too little to learn from."""
    threshold: float | None
    """None where no threshold reached the wanted precision."""

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = json.loads(path.read_text())
        trees = stored["trees"] and lightgbm.Booster(model_str=stored["trees"])
        return cls(trees, stored["threshold"])

    def save(self, path: Path) -> None:
        trees = self.trees and self.trees.model_to_string()
        path.write_text(json.dumps({"threshold": self.threshold, "trees": trees}))

    def favourite(self, shortlist: Shortlist) -> tuple[Candidate, float] | None:
        """The candidate most likely to be nearer to what the user meant, and that probability."""
        if self.trees is None or not shortlist.candidates:
            return None
        chances = self.trees.predict(shortlist.features, num_threads=1)
        best = int(chances.argmax())  # type: ignore[union-attr]
        return shortlist.candidates[best], float(chances[best])

    def choose(self, shortlist: Shortlist) -> tuple[Candidate, float] | None:
        if self.threshold is None or (favourite := self.favourite(shortlist)) is None:
            return None
        return favourite if favourite[1] >= self.threshold else None

"""The one path from a request to a decision."""

import json
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from sayagain.rewriting.arbiter import Arbiter
from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.shortlist import Shortlister
from sayagain.schema import Decision, Request
from sayagain.workspace import write_json

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rewriter:
    knowledge: Knowledge
    protected: frozenset[str]
    arbiter: Arbiter

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(
            Knowledge.load(folder / "knowledge.json"),
            frozenset(json.loads((folder / "protected.json").read_text())),
            Arbiter.load(folder / "arbiter.json"),
        )

    def save(self, folder: Path) -> None:
        write_json(folder / "protected.json", sorted(self.protected))
        self.knowledge.save(folder / "knowledge.json")
        self.arbiter.save(folder / "arbiter.json")

    def decide(self, request: Request) -> Decision:
        """Never raises: on any error, the original passes through."""
        try:
            choice = self.arbiter.choose(self._shortlister.shortlist(request))
        except Exception as error:
            # The type alone, because a message may quote the user.
            logger.error("left a request alone after a %s", type(error).__name__)
            choice = None
        if choice is None:
            return Decision("original", request.text)
        candidate, confidence = choice
        return Decision("rewrite", candidate.text, candidate.provider, round(confidence, 4))

    @cached_property
    def _shortlister(self) -> Shortlister:
        return Shortlister(self.knowledge, self.protected)

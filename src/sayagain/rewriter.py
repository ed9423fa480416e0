"""The one path from a request to a decision."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from sayagain.rewriting.arbiter import Arbiter, Option
from sayagain.rewriting.equipment import Equipment
from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.nlu import Understands
from sayagain.rewriting.safety import objection
from sayagain.rewriting.shortlist import Shortlister
from sayagain.schema import Decision, Request
from sayagain.text.edits import apply_edits, edits_between

logger = logging.getLogger(__name__)

KNOWLEDGE, ARBITER = "knowledge.json", "arbiter.json"
MAX_QUESTIONS_TO_THE_NLU = 3


@dataclass(frozen=True)
class Rewriter:
    shortlister: Shortlister
    arbiter: Arbiter
    understands: Understands | None = None

    @classmethod
    def load(cls, folder: Path, understands: Understands | None = None) -> Self:
        shortlister = Shortlister(Knowledge.load(folder / KNOWLEDGE), Equipment.load(folder))
        return cls(shortlister, Arbiter.load(folder / ARBITER), understands)

    def save(self, folder: Path) -> None:
        """Beside its equipment."""
        self.shortlister.knowledge.save(folder / KNOWLEDGE)
        self.arbiter.save(folder / ARBITER)

    def decide(self, request: Request) -> Decision:
        """Never raises: on any error, the original passes through."""
        try:
            options = self.arbiter.rank(self.shortlister.shortlist(request))
            passing = [option for option in options if option.passes]
            for text, option in islice(
                self._texts(request.text, passing), MAX_QUESTIONS_TO_THE_NLU
            ):
                if self.understands is None or self.understands(text):
                    evidence = {name: round(x, 4) for name, x in option.proposal.evidence.items()}
                    provider = option.proposal.provider
                    return Decision("rewrite", text, provider, round(option.win, 4), evidence)
        except Exception as error:
            # The type alone, because a message may quote the user.
            logger.error("left a request alone after a %s", type(error).__name__)
        return Decision("original", request.text)

    def _texts(self, heard: str, passing: list[Option]) -> Iterable[tuple[str, Option]]:
        """First the best option together with the others that each correct a different span."""
        if not passing:
            return
        best, *others = passing
        edits = edits_between(heard, best.proposal.text)
        own = len(edits)
        for option in others:
            first, *more = edits_between(heard, option.proposal.text) or [None]
            if first and not more and not any(map(first.touches, edits)):
                edits.append(first)
        combined = apply_edits(heard, edits)
        if len(edits) > own and not objection(heard, combined, self.shortlister.protected):
            yield combined, best
        yield from ((option.proposal.text, option) for option in passing)

"""Gathers the safe candidates for a request, and describes each for the arbiter."""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from sayagain.rewriting import rescoring
from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.language import LanguageModel
from sayagain.rewriting.providers import PROVIDERS, Lookup, all_providers, weighted_hypotheses
from sayagain.rewriting.safety import may_rewrite, objection
from sayagain.schema import Candidate, Request
from sayagain.text.distance import letter_similarity, sound_similarity, word_errors
from sayagain.text.normalise import request_key, words

_OF_A_TEXT = (
    "words",
    "users",
    "failure_rate",
    "transcripts",
    "fluency",
    "worst_word",
    "relevance",
)
FEATURES = (
    *PROVIDERS,
    "asr_confidence",
    "word_errors",
    "letter_similarity",
    "sound_similarity",
    *(f"{side}_{name}" for side in ("original", "rewrite", "gain") for name in _OF_A_TEXT),
    *rescoring.NAMES,
)


@dataclass(frozen=True)
class Shortlist:
    candidates: list[Candidate]
    features: np.ndarray
    """One row a candidate, in the order of FEATURES."""


class Shortlister:
    def __init__(self, knowledge: Knowledge, protected: frozenset[str]) -> None:
        self._knowledge = knowledge
        self._protected = protected
        self._providers = all_providers(knowledge)
        self._language = LanguageModel(knowledge.ngrams)

    def shortlist(self, request: Request) -> Shortlist:
        groups = self._propose(request) if may_rewrite(request) else []
        if not groups:
            return Shortlist([], np.empty((0, len(FEATURES))))
        original = self._describe(request.text, request.prompt)
        rows = []
        for group in groups:
            text = group[0].text
            scores = {candidate.provider: candidate.score for candidate in reversed(group)}
            rewrite = self._describe(text, request.prompt)
            rows.append(
                [
                    *(scores.get(provider, 0) for provider in PROVIDERS),
                    request.asr_confidence,
                    word_errors(request.text, text),
                    letter_similarity(request.text, text),
                    sound_similarity(request.text, text),
                    *original,
                    *rewrite,
                    *(rewrite - original),
                ]
            )
        candidates = [group[0] for group in groups]
        outcomes = rescoring.expected_outcomes(
            weighted_hypotheses(request),
            [c.text for c in candidates],
            request.prompt,
            self._language,
        )
        return Shortlist(candidates, np.hstack([np.array(rows, float), outcomes]))

    def as_if_unseen(self, text: str) -> "Shortlister | None":
        """A shortlister that has never met this text; None if this one has not either."""
        if (known := self._knowledge.history.get(key := request_key(text))) is None:
            return None
        worked = round(known.users * (1 - (known.failure_rate or 0)))
        unaware = copy(self)
        unaware._knowledge = replace(self._knowledge, history=self._knowledge.history.copy())
        del unaware._knowledge.history[key]
        unaware._language = self._language.without(text, worked + known.transcripts)
        unaware._providers = [each for each in self._providers if not isinstance(each, Lookup)]
        return unaware

    def _propose(self, request: Request) -> list[list[Candidate]]:
        """Safe candidates, grouped by what they say."""
        groups = defaultdict(list)
        for provider in self._providers:
            for candidate in provider.propose(request):
                if not objection(request.text, candidate.text, self._protected):
                    groups[request_key(candidate.text)].append(candidate)
        groups.pop(request_key(request.text), None)
        return list(groups.values())

    def _describe(self, text: str, prompt: str | None) -> np.ndarray:
        history = self._knowledge.history_of(text)
        described = [
            len(words(text)),
            np.log1p(history.users),
            history.failure_rate,
            np.log1p(history.transcripts),
            *self._language.fluency(text),
            self._language.relevance(text, prompt),
        ]
        return np.array(described, float)

"""The sources of candidate rewrites. They only propose."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Protocol

from rapidfuzz import process
from rapidfuzz.distance import Indel

from sayagain.rewriting.knowledge import Knowledge, Rules
from sayagain.schema import Candidate, Request
from sayagain.text.hypotheses import hypothesis_weights
from sayagain.text.normalise import request_key

# Where several propose the same text, the first one here gets the credit.
PROVIDERS = ("graph", "generator", "alternatives", "search")

MAX_ALTERNATIVES = 10
MAX_INDEX_SIZE = 50_000
NEIGHBOURS = 3
MIN_SIMILARITY = 0.7


class Provider(Protocol):
    def propose(self, request: Request) -> Iterable[Candidate]: ...


class Lookup:
    """Rewrites that were worked out beforehand for whole requests."""

    def __init__(self, name: str, rules: Rules) -> None:
        self._name = name
        self._rules = rules

    def propose(self, request: Request) -> Iterator[Candidate]:
        if rule := self._rules.get(request_key(request.text)):
            yield Candidate(rule[0], self._name, rule[1])


class Alternatives:
    """What else the recogniser thought it might have heard."""

    def propose(self, request: Request) -> Iterator[Candidate]:
        for text, weight in weighted_hypotheses(request)[1:]:
            yield Candidate(text, "alternatives", weight)


class Search:
    """The nearest requests that worked for several users, or that an annotator wrote down."""

    def __init__(self, knowledge: Knowledge) -> None:
        targets = {key: known for key, known in knowledge.history.items() if known.is_target}
        by_use = sorted(targets, key=lambda k: (-targets[k].transcripts, -targets[k].users, k))
        self._keys = by_use[:MAX_INDEX_SIZE]
        self._texts = [targets[key].text for key in self._keys]
        self._nearest = lru_cache(100_000)(self._search)

    def propose(self, request: Request) -> list[Candidate]:
        return self._nearest(request_key(request.text))

    def _search(self, key: str) -> list[Candidate]:
        matches = process.extract(
            key,
            self._keys,
            scorer=Indel.normalized_similarity,
            score_cutoff=MIN_SIMILARITY,
            limit=NEIGHBOURS + 1,
        )
        others = [(row, score) for found, score, row in matches if found != key]
        return [Candidate(self._texts[row], "search", score) for row, score in others[:NEIGHBOURS]]


def all_providers(knowledge: Knowledge) -> list[Provider]:
    graph, generator = Lookup("graph", knowledge.graph), Lookup("generator", knowledge.generated)
    return [graph, generator, Alternatives(), Search(knowledge)]


def weighted_hypotheses(request: Request) -> list[tuple[str, float]]:
    """The request's own text first."""
    others = () if request.kind == "typed" else request.asr_alternatives[:MAX_ALTERNATIVES]
    weights = hypothesis_weights(request.asr_confidence, [other.confidence for other in others])
    return list(zip([request.text, *(other.text for other in others)], weights, strict=True))

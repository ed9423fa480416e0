"""The request with one span corrected, as it was among the same words before."""

from collections.abc import Iterator
from heapq import nlargest
from typing import ClassVar

from sayagain.rewriting.equipment import Equipment
from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.phrases import Phrase, patterns
from sayagain.schema import Candidate, Request
from sayagain.text.edits import Edit, apply_edits

MAX_PROPOSALS = 8


class Phrases:
    name: ClassVar = "phrase"
    figures: ClassVar[tuple[str, ...]] = Phrase._fields[1:]

    def __init__(self, knowledge: Knowledge, equipment: Equipment) -> None:
        self._phrases = knowledge.phrases

    def propose(self, request: Request) -> Iterator[Candidate]:
        found: dict[Edit, Phrase] = {}
        for pattern, start, end in patterns(request.text):
            for phrase in self._phrases.get(pattern, ()):
                earlier = found.get(edit := Edit(start, end, phrase.text), phrase)
                found[edit] = Phrase._make(map(max, earlier, phrase))
        for edit in nlargest(MAX_PROPOSALS, found, key=lambda edit: _strength(found[edit])):
            phrase = found[edit]
            odds = max(phrase.transcripts, phrase.rephrases) / 2
            evidence = dict(zip(self.figures, phrase[1:], strict=True))
            yield Candidate(apply_edits(request.text, [edit]), self.name, odds, evidence)


def _strength(phrase: Phrase) -> float:
    return phrase.transcripts + phrase.rephrases + phrase.alternatives / 2

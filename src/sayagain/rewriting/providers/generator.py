"""What the seq2seq model says: worked out beforehand, or on the spot for an unseen request."""

import time
from collections.abc import Iterable, Iterator
from typing import ClassVar

from sayagain.rewriting.decoding import Decoder, Trie
from sayagain.rewriting.equipment import Equipment
from sayagain.rewriting.generation import added_words
from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.rules import Rule, pair_digest
from sayagain.schema import Candidate, Request
from sayagain.text.edits import wording
from sayagain.text.normalise import request_key


class Generator:
    name: ClassVar = "generator"
    figures: ClassVar[tuple[str, ...]] = ("probability", "users")

    def __init__(self, knowledge: Knowledge, equipment: Equipment) -> None:
        self._knowledge, self._equipment = knowledge, equipment
        self._trie, self._vocabulary = Trie(), set[str]()
        if equipment.decoder:
            names = [name.text for name in knowledge.names.values()]
            targets = [known.text for known in knowledge.history.values() if known.is_target]
            self._trie = equipment.decoder.trie(names)
            self._vocabulary = {word for text in names + targets for word in wording(text).keys}

    def propose(self, request: Request) -> Iterator[Candidate]:
        key, decoder = request_key(request.text), self._equipment.decoder
        rules: Iterable[Rule] = self._knowledge.generated.get(key, ())
        if decoder and key not in self._knowledge.history:
            rules = self._generate(decoder, request.text)
        for text, chance, users in rules:
            evidence = {"probability": chance, "users": users}
            yield Candidate(text, self.name, chance / 10, evidence)

    def _generate(self, decoder: Decoder, heard: str) -> Iterator[Rule]:
        deadline = time.monotonic() + self._equipment.deadline_seconds
        proposals = decoder.rewrite([heard], deadline)
        proposals += decoder.correct_names([heard], self._trie, deadline)
        for text, chance in filter(None, proposals):
            # Several users never taught an unseen request, so such a lesson is one user's.
            digest = pair_digest(request_key(heard), request_key(text))
            if (
                digest not in self._equipment.lessons
                and added_words(heard, text) <= self._vocabulary
            ):
                yield Rule(text, chance, users=0)

"""Where users' rephrases of this very request led."""

from collections.abc import Iterator
from typing import ClassVar

from sayagain.rewriting.equipment import Equipment
from sayagain.rewriting.knowledge import Knowledge
from sayagain.schema import Candidate, Request
from sayagain.text.normalise import request_key


class Graph:
    name: ClassVar = "graph"
    figures: ClassVar[tuple[str, ...]] = ("success", "users")

    def __init__(self, knowledge: Knowledge, equipment: Equipment) -> None:
        self._rules = knowledge.graph

    def propose(self, request: Request) -> Iterator[Candidate]:
        for text, success, users in self._rules.get(request_key(request.text), ()):
            yield Candidate(text, self.name, success / 3, {"success": success, "users": users})

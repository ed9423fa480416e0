"""The sources of candidate rewrites. They only propose."""

from collections.abc import Iterable
from typing import ClassVar, Protocol

from sayagain.rewriting.equipment import Equipment
from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.providers.alternatives import Alternatives
from sayagain.rewriting.providers.generator import Generator
from sayagain.rewriting.providers.graph import Graph
from sayagain.rewriting.providers.names import Names
from sayagain.rewriting.providers.personal import Personal
from sayagain.rewriting.providers.phrase import Phrases
from sayagain.rewriting.providers.search import Search
from sayagain.schema import Candidate, Request


class Provider(Protocol):
    name: ClassVar[str]
    figures: ClassVar[tuple[str, ...]]
    """The keys that a candidate's evidence may have."""

    def __init__(self, knowledge: Knowledge, equipment: Equipment) -> None: ...

    def propose(self, request: Request) -> Iterable[Candidate]: ...


ALL: tuple[type[Provider], ...] = (Personal, Graph, Phrases, Names, Generator, Search, Alternatives)

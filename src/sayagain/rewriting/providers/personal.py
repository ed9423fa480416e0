"""The nearest entries in the speaker's own index."""

from collections.abc import Iterator
from typing import ClassVar

from rapidfuzz import process
from rapidfuzz.distance import Indel

from sayagain.rewriting.equipment import Equipment
from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.rescoring import odds_of_likeness
from sayagain.schema import Candidate, Request
from sayagain.text.distance import likeness
from sayagain.text.normalise import request_key

NEIGHBOURS = 2
MIN_SIMILARITY = 0.7


class Personal:
    name: ClassVar = "personal"
    figures: ClassVar[tuple[str, ...]] = ("likeness", "affinity", "anticipation", "own_fix")

    def __init__(self, knowledge: Knowledge, equipment: Equipment) -> None:
        pass

    def propose(self, request: Request) -> Iterator[Candidate]:
        key, habits = request_key(request.text), request.habits
        keys = [habit.key for habit in habits]
        # It has lately worked for this user as it is.
        if not habits or (key in keys and habits[keys.index(key)].affinity):
            return
        near = process.extract(
            key,
            keys,
            scorer=Indel.normalized_similarity,
            score_cutoff=MIN_SIMILARITY,
            limit=NEIGHBOURS,
        )
        fixes = [habit for habit in habits if key in habit.fixes]
        for habit in dict.fromkeys([*fixes[-NEIGHBOURS:], *(habits[row] for _, _, row in near)]):
            score = likeness(request.text, habit.text)
            evidence = {"likeness": score, "affinity": habit.affinity}
            evidence |= {"own_fix": 1} if habit in fixes else {"anticipation": habit.anticipation}
            odds = 0.5 if habit in fixes else odds_of_likeness(score)
            if habit.key != key:
                yield Candidate(habit.text, self.name, odds, evidence)

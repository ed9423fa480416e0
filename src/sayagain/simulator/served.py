"""Simulated users whose assistant has a rewriter in front of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from random import Random
from typing import Any

from sayagain.simulator import world
from sayagain.simulator.traffic import Conversation, SimulatedTurn, User, Wish

# Until a new hit of this name comes out, nearly everyone who asks for it means an old recording,
# which the assistant does not pick. Afterwards they mean the hit, which it does.
HIT, OLD_RECORDING = "neon river", "neon river acoustic"
HIT_SHARE, MAJORITY = 0.06, 0.95
ANSWER_RATE = 0.85

# Takes the fields of a call, and returns a reply.
Decide = Callable[..., Any]


@dataclass(frozen=True)
class Visit:
    """One request to the rewriter, and what was true of it."""

    call: dict[str, Any]
    reply: Any
    acted_on: str
    wish: Wish
    """With the value that the user wanted."""

    def is_served_by(self, text: str) -> bool:
        return understand(text) == (self.wish.skill, _without_slips(self.wish.value))


class ServedConversation(Conversation):
    def __init__(
        self,
        rng: Random,
        user: User,
        session_id: str,
        start: datetime,
        decide: Decide,
        is_out: bool,
    ) -> None:
        """`is_out`: whether the new hit has been released."""
        super().__init__(rng, user, session_id, start)
        self.visits: dict[str, Visit] = {}
        self._decide, self._is_out, self._wanted = decide, is_out, dict[str, str]()

    def _next_wish(self) -> Wish:
        music = world.SKILLS[0]
        self._wanted.clear()
        return (
            Wish(music, HIT, music.phrasings[0])
            if self._chance(HIT_SHARE)
            else super()._next_wish()
        )

    def _ask(self, wish: Wish) -> SimulatedTurn:
        heard = self._slip(self._mishear(wish.phrasing)).format(self._mishear(wish.value))
        call = self._identity() | self._hear(wish.words, heard)
        reply = self._decide(
            **call, prompt=self.turns[-1].fields["response"] if self.turns else None
        )
        meant = replace(wish, value=self._wanted_by(wish), phrasing=wish.skill.phrasings[0])
        visit = Visit(call, reply, reply.text, meant)
        answer = None
        if reply.question and self._chance(ANSWER_RATE):
            right = [text for text in reply.options or [reply.text] if visit.is_served_by(text)]
            answer = "no" if not right else right[0] if reply.action == "choose" else "yes"
            visit = replace(visit, acted_on=right[0] if right else reply.text)
        self.visits[call["turn_id"]] = visit

        skill, value = understand(visit.acted_on)
        is_right = visit.is_served_by(visit.acted_on)
        value = meant.value if is_right else value
        cause, response, understood = self._respond(
            meant, meant.phrasing if skill is wish.skill else "", value
        )
        if cause == "asr" and _without_slips(heard) == _without_slips(wish.words):
            cause = "entity" if understood else "nlu"
        if (
            understood
            and cause in ("asr", "entity")
            and value in (HIT, OLD_RECORDING, *world.AMBIGUOUS.values())
        ):
            response = wish.skill.reply.format(value)
        logged = self._log(meant, value, cause, response, understood)
        return SimulatedTurn(
            wish.words, cause, call | logged | {"decision_id": reply.decision_id, "answer": answer}
        )

    def _wanted_by(self, wish: Wish) -> str:
        if wish.value not in self._wanted:
            other, share = world.AMBIGUOUS.get(wish.value), world.OTHER_RECORDING_SHARE
            if wish.value == HIT:
                other, share = OLD_RECORDING, 1 - MAJORITY if self._is_out else MAJORITY
            self._wanted[wish.value] = other if other and self._chance(share) else wish.value
        return self._wanted[wish.value]

    def _wants_another(self, value: str) -> bool:
        return False

    def _more_precisely(self, wish: Wish) -> Wish:
        return replace(wish, value=self._wanted_by(wish))


@cache
def understand(text: str) -> tuple[world.Skill | None, str]:
    """The assistant's NLU: a skill and its value. It takes the phrasing that leaves least over."""
    found = [
        (skill, match[1])
        for skill in world.SKILLS
        for phrasing in skill.phrasings
        if (match := re.fullmatch(_without_slips(phrasing).format("(.+)"), _without_slips(text)))
    ]
    return min(found, key=lambda reading: len(reading[1]), default=(None, ""))


def _without_slips(text: str) -> str:
    alike = {"a": "the", "my": "the", "and": "in", "of": "for"}
    return " ".join(alike.get(word, word) for word in text.lower().split())

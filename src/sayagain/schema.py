"""The records that every part of sayagain agrees on."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

KINDS = ("spoken", "typed", "button", "keypad", "silence", "event")
# Only language is mined and rewritten. A turn that states no kind counts as language.
LANGUAGE_KINDS = ("spoken", "typed", None)
CAUSES = ("asr", "nlu", "entity", "execution", "wake_word", "speaker", "unknown")
SLICES = ("domain", "locale", "device")

# Every session belongs to one fold for good, so that a model can be measured on what it never saw.
FOLDS = 5
# Tables of learned evidence hold one copy without each fold, and one that leaves nothing out.
NO_FOLD = -1

MAX_TEXT_LENGTH = 10_000

# The turn format, with the SQL type of each field.
TURN_FIELDS = {
    "turn_id": "VARCHAR",
    "session_id": "VARCHAR",
    "user_id": "VARCHAR",
    "timestamp": "TIMESTAMP",
    "text": "VARCHAR",
    "response": "VARCHAR",
    "kind": "VARCHAR",
    "locale": "VARCHAR",
    "domain": "VARCHAR",
    "device": "VARCHAR",
    "intent": "VARCHAR",
    "intent_confidence": "DOUBLE",
    "entities": "STRUCT(type VARCHAR, value VARCHAR)[]",
    "fallback": "BOOLEAN",
    "asr_confidence": "DOUBLE",
    "asr_alternatives": "STRUCT(text VARCHAR, confidence DOUBLE)[]",
    "audio": "VARCHAR",
    "barge_in": "BOOLEAN",
    "feedback": "DOUBLE",
    "dwell_seconds": "DOUBLE",
    "valence": "DOUBLE",
    "satisfaction": "DOUBLE",
    "decision_id": "VARCHAR",
    "answer": "VARCHAR",
    "simulated": "BOOLEAN",
}


@dataclass(frozen=True, slots=True)
class Alternative:
    """Something else that the recogniser thought it might have heard."""

    text: str
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class Request:
    """What is known of a turn before the assistant acts on it."""

    text: str
    kind: str | None = None
    locale: str | None = None
    asr_confidence: float | None = None
    asr_alternatives: tuple[Alternative, ...] = ()
    prompt: str | None = None
    """The assistant's reply to the turn before."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """A rewrite that a provider proposes. Only the arbiter decides."""

    text: str
    provider: str
    score: float
    """From 0 to 1, on the provider's own scale."""


@dataclass(frozen=True, slots=True)
class Decision:
    action: Literal["original", "rewrite"]
    text: str
    provider: str | None = None
    confidence: float | None = None
    """The arbiter's probability that the rewrite is nearer to what the user meant."""


Outcome = Literal["pass", "fail", "hold"]


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    outcome: Outcome
    reason: str


@dataclass(frozen=True, slots=True)
class Verdict:
    candidate: str
    checks: tuple[Check, ...]

    @property
    def outcome(self) -> Outcome:
        outcomes = {check.outcome for check in self.checks}
        return "fail" if "fail" in outcomes else "pass" if outcomes == {"pass"} else "hold"

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["candidate"], tuple(Check(**check) for check in stored["checks"]))

    def to_dict(self) -> dict[str, Any]:
        return {"outcome": self.outcome, **asdict(self)}


@dataclass(frozen=True, slots=True)
class Alert:
    """Holds figures and field names only, never what a user said."""

    incident: str
    """The same for as long as the same thing is wrong."""
    title: str
    body: str

"""What no automatic rewrite may change, whatever the evidence."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import pairwise

import pandas as pd

from sayagain.schema import LANGUAGE_KINDS, Request
from sayagain.settings import SafetySettings
from sayagain.text import english
from sayagain.text.normalise import words

# Longer than this, a text is dictation or a document, not a request.
MAX_REQUEST_LENGTH = 300
# A word guards what follows it once this share of its uses come with a protected entity.
MIN_PROTECTED_SHARE = 0.4
MIN_ENGLISH_SHARE = 0.25


def may_rewrite(request: Request) -> bool:
    """The rules below know English only, so other languages are left alone."""
    return (
        request.kind in LANGUAGE_KINDS
        and (request.locale or "en").lower().startswith("en")
        and len(request.text) <= MAX_REQUEST_LENGTH
        and bool(words(request.text))
    )


def looks_english(texts: Collection[str]) -> bool:
    """For logs that state no locale."""
    english_texts = sum(not english.COMMON_WORDS.isdisjoint(words(text)) for text in texts)
    return english_texts >= MIN_ENGLISH_SHARE * len(texts)


def objection(original: str, rewrite: str, protected: frozenset[str]) -> str | None:
    """What the rewrite would change that it must not; None if it is safe."""
    before, after = words(original), words(rewrite)
    if not after or _is_bare_answer(before) or _is_bare_answer(after):
        return "a bare answer"
    if _numbers(before) != _numbers(after):
        return "a number"
    if _among(before, english.NEGATIONS) != _among(after, english.NEGATIONS):
        return "a negation"
    if _among(before, english.DIRECTIONS) != _among(after, english.DIRECTIONS):
        return "a direction"
    if _protected_part(before, protected) != _protected_part(after, protected):
        return "a protected entity"
    return None


def learn_protected_words(turns: pd.DataFrame, settings: SafetySettings) -> frozenset[str]:
    """Words that announce or make up a protected entity.

    A live request has not been through the NLU yet, so its entities must be told from its words.
    """
    kinds = {kind.lower() for kind in settings.protected_entities}
    uses: Counter[str] = Counter()
    guarding: Counter[str] = Counter()
    for text, entities in zip(turns.text, turns.entities, strict=True):
        said = words(text)
        uses.update(set(said))
        named = [] if entities is None else [e for e in entities if e["type"].lower() in kinds]
        values = {word for entity in named for word in words(entity["value"] or "")}
        guarding.update(values.intersection(said) | {a for a, b in pairwise(said) if b in values})
    learned = (word for word, n in guarding.items() if n >= MIN_PROTECTED_SHARE * uses[word])
    return frozenset(learned).union(*map(words, settings.protected_words))


def _is_bare_answer(said: tuple[str, ...]) -> bool:
    answers = _among(said, english.ANSWERS)
    return bool(answers) and len(said) - len(answers) <= 1


def _numbers(said: tuple[str, ...]) -> list[str]:
    found, follows_number = [], False
    for word in said:
        is_number = word in english.NUMBERS or any(map(str.isnumeric, word))
        if is_number or (follows_number and word in english.UNITS):
            found.append(word)
        follows_number = is_number
    return found


def _among(said: Iterable[str], vocabulary: frozenset[str]) -> list[str]:
    return [word for word in said if word in vocabulary]


def _protected_part(said: tuple[str, ...], protected: frozenset[str]) -> tuple[str, ...]:
    return next((said[place:] for place, word in enumerate(said) if word in protected), ())

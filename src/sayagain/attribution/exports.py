"""Defects, handed to the team that owns the component to blame."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Levenshtein

from sayagain.logs.tables import Connection, records
from sayagain.schema import CAUSES
from sayagain.text.distance import sound_similarity, word_errors
from sayagain.text.normalise import words

MIN_SOUND_SIMILARITY = 0.6
MAX_PHRASE_WORDS = 3

# An annotation overrules the models, both ways.
_BLAMED = """
    SELECT turn_id, coalesce(user_id, turns.session_id) AS speaker, text, response, intent,
           entities, audio, transcript, target AS rephrase, asr_alternatives,
           CASE WHEN annotations.cause IS NULL THEN cause_probability ELSE 1 END AS probability
    FROM turns LEFT JOIN causes USING (turn_id) LEFT JOIN annotations USING (turn_id)
    LEFT JOIN (SELECT turn_id, target FROM pairs WHERE worked) USING (turn_id)
    WHERE coalesce(annotations.cause, causes.cause) = $cause AND coalesce(annotations.defect, true)
    ORDER BY turn_id"""
_FIELDS = ("turn_id", "text", "response", "intent", "entities", "rephrase", "probability")


def write_exports(db: Connection, folder: Path, min_users: int) -> dict[str, int]:
    """JSON Lines, which no spreadsheet runs as formulas. Returns the rows of each file."""
    misheard = [turn | _likely_words(turn) for turn in records(db, _BLAMED, cause="asr")]
    asr_fields = ("turn_id", "text", "audio", "likely_words", "likely_words_from", "probability")
    exports = {
        "asr_negatives": _only(misheard, asr_fields),
        "mishearings": _recurring_mishearings(misheard, min_users),
        **{
            f"{cause}_defects": _only(records(db, _BLAMED, cause=cause), _FIELDS)
            for cause in CAUSES
            if cause != "asr"
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in exports.items():
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    return {name: len(rows) for name, rows in exports.items()}


def _likely_words(turn: dict[str, Any]) -> dict[str, str | None]:
    """The transcript; else a rephrase that worked and sounds like what was heard."""
    heard, rephrase = turn["text"], turn["rephrase"]
    if turn["transcript"] and word_errors(heard, turn["transcript"]):
        return {"likely_words": turn["transcript"], "likely_words_from": "transcript"}
    if rephrase and sound_similarity(heard, rephrase) >= MIN_SOUND_SIMILARITY:
        return {"likely_words": rephrase, "likely_words_from": "rephrase"}
    return {"likely_words": None, "likely_words_from": None}


def _recurring_mishearings(misheard: list[dict[str, Any]], min_users: int) -> list[dict[str, Any]]:
    turns: Counter[tuple[str, str]] = Counter()
    users = defaultdict(set)
    for turn in misheard:
        for swap in _swaps(turn["text"], turn["likely_words"] or turn["text"]):
            turns[swap] += 1
            users[swap].add(turn["speaker"])
    return [
        {"heard": swap[0], "said": swap[1], "users": len(users[swap]), "turns": turns[swap]}
        for swap in sorted(turns, key=lambda swap: (-len(users[swap]), swap))
        if len(users[swap]) >= min_users
    ]


def _swaps(heard: str, said: str) -> Iterator[tuple[str, str]]:
    """The short spans that stand in for each other between stretches of equal words."""
    left, right = words(heard), words(said)
    i = j = 0
    for block in Levenshtein.opcodes(left, right).as_matching_blocks():
        spans = left[i : block.a], right[j : block.b]
        if all(0 < len(span) <= MAX_PHRASE_WORDS for span in spans):
            wrong, meant = map(" ".join, spans)
            if word_errors(wrong, meant):
                yield wrong, meant
        i, j = block.a + block.size, block.b + block.size


def _only(rows: Iterable[dict[str, Any]], fields: tuple[str, ...]) -> list[dict[str, Any]]:
    return [{field: row[field] for field in fields} for row in rows]

"""Logged turns as the requests that they once were."""

from collections.abc import Mapping
from typing import Any

from sayagain.schema import Alternative, Habit, Request

# `turns`, cut down to what a live call would have known.
AS_REQUESTS = """
    SELECT turn_id, user_id, text, kind, locale, asr_confidence, asr_alternatives,
           lag(response) OVER (PARTITION BY session_id ORDER BY position) AS prompt
    FROM turns"""

# Personal indexes, by user id.
Habits = Mapping[str, tuple[Habit, ...]]


def to_request(row: dict[str, Any], habits: Habits) -> Request:
    return Request(
        text=row["text"],
        kind=row["kind"],
        locale=row["locale"],
        asr_confidence=row["asr_confidence"],
        asr_alternatives=tuple(Alternative(**other) for other in row["asr_alternatives"] or ()),
        prompt=row["prompt"],
        habits=habits.get(row["user_id"], ()),
    )

"""Turns of which we know, or can guess, what the user meant."""

from typing import Any

from sayagain.logs.tables import Connection, records
from sayagain.rewriting.requests import AS_REQUESTS

MAX_GUESSED = 4000

# Annotators often transcribe only what went wrong. Their other turns count as heard correctly, or
# nothing would show what a rewrite breaks.
TRANSCRIBED = f"""
    WITH habit AS (SELECT 2 * count(transcript) > count(*) FROM annotations WHERE defect)
    SELECT requests.*, fold, weight,
           coalesce(transcript, CASE WHEN NOT defect AND (FROM habit) THEN text END) AS meant
    FROM ({AS_REQUESTS}) requests JOIN annotations USING (turn_id)
    WHERE meant IS NOT NULL ORDER BY turn_id"""

# A turn that was not rephrased counts as meant the way that it was heard. That is often untrue,
# and makes the arbiter careful. Each user has one say on each request.
_GUESSED = f"""
    WITH guesses AS (
        SELECT turn_id, attempts.fold, coalesce(target, text) AS meant
        FROM attempts LEFT JOIN (FROM pairs WHERE worked) USING (turn_id)
        QUALIFY row_number() OVER (PARTITION BY attempts.speaker, key ORDER BY md5(turn_id)) = 1)
    SELECT requests.*, meant, fold, 0 AS weight
    FROM ({AS_REQUESTS}) requests JOIN guesses USING (turn_id)
    ORDER BY md5(turn_id) LIMIT {MAX_GUESSED}"""


def known_meanings(db: Connection, min_transcripts: int) -> tuple[list[dict[str, Any]], str]:
    """Rows of AS_REQUESTS with `meant`, `fold` and `weight`, and where `meant` comes from."""
    if len(transcribed := records(db, TRANSCRIBED)) >= min_transcripts:
        return transcribed, "transcripts"
    return records(db, _GUESSED), "rephrases"

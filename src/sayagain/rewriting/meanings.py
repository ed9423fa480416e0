"""Turns of which we know, or can guess, what the user meant."""

from sayagain.rewriting.requests import AS_REQUESTS

MAX_TRANSCRIBED = 10_000
MAX_GUESSED = 1500
SURE_SUCCESS = 0.15
SURE_REPHRASE = 0.5
# Neither a popular request nor a busy user may drown out the rest.
MAX_PER_REQUEST, MAX_PER_USER = 3, 20

_REPHRASED = (
    f"SELECT turn_id, target FROM follow_ups WHERE worked AND confidence >= {SURE_REPHRASE}"
)

# Annotators often transcribe only what went wrong. Their other turns count as heard correctly, or
# nothing would show what a rewrite breaks.
#
# A turn that was heard correctly and still failed needs other words, and only the user can tell
# which: by a rephrase that works and is no one-off, or by insisting. If they left, it `is_open`.
_KNOWN = f"""
    WITH habit AS (SELECT 2 * count(transcript) > count(*) FROM annotations WHERE defect)
    SELECT requests.*, fold, weight, false AS is_guess,
           coalesce(defect AND was_heard, false) AS needs_words,
           needs_words AND turn_id NOT IN (
               SELECT turn_id FROM follow_ups WHERE kind IN ('repeat', 'rephrase')) AS is_open,
           coalesce(CASE WHEN needs_words THEN target END, transcript,
                    CASE WHEN NOT defect AND (FROM habit) THEN requests.text END) AS meant
    FROM ({AS_REQUESTS}) requests JOIN annotations USING (turn_id)
    LEFT JOIN (SELECT speaker AS turn_id, was_heard FROM transcripts) USING (turn_id)
    LEFT JOIN ({_REPHRASED} QUALIFY count(*) OVER (PARTITION BY source_key, target_key) > 2)
        USING (turn_id)
    WHERE meant IS NOT NULL"""

TRANSCRIBED = f"{_KNOWN} ORDER BY md5(turn_id) LIMIT {MAX_TRANSCRIBED}"
TRANSCRIBED_TABLES = ("turns", "annotations", "transcripts", "follow_ups")

GUESSED = f"""
    WITH guesses AS (
        SELECT turn_id, speaker, key, fold, defect, coalesce(target, text) AS meant
        FROM attempts LEFT JOIN ({_REPHRASED}) USING (turn_id) ANTI JOIN ({_KNOWN}) USING (turn_id)
        WHERE target IS NOT NULL OR NOT defect AND defect_probability < {SURE_SUCCESS}
        QUALIFY row_number() OVER (PARTITION BY speaker, key, defect ORDER BY md5(turn_id)) = 1
    ), varied AS (
        FROM guesses
        QUALIFY row_number() OVER (
            PARTITION BY key, defect ORDER BY md5(turn_id)) <= {MAX_PER_REQUEST}
    ), fair AS (
        FROM varied
        QUALIFY row_number() OVER (PARTITION BY speaker ORDER BY md5(turn_id)) <= {MAX_PER_USER}
    )
    SELECT requests.*, fold, meant, true AS is_guess, false AS is_open
    FROM ({AS_REQUESTS}) requests JOIN fair USING (turn_id)
    ORDER BY md5(turn_id) LIMIT {MAX_GUESSED}"""

"""Finds the failed requests that users said again, and sums up how each request fares."""

import pandas as pd

from sayagain.logs.tables import Connection, frame
from sayagain.schema import FOLDS, NO_FOLD
from sayagain.settings import MiningSettings
from sayagain.text.normalise import request_key

# Each fold to leave out, and NO_FOLD. Joining on `fold != without_fold` makes one copy for each.
VIEWS = f"(SELECT range::INTEGER AS without_fold FROM range({NO_FOLD}, {FOLDS}))"

# Turns that are language, with the key of their request and the reply that came before.
_ATTEMPTS = """
    CREATE TABLE attempts AS
    SELECT * FROM (
        SELECT turn_id, session_id, position, timestamp, fold, text, key, entities, defect,
               coalesce(user_id, session_id) AS speaker, defect_probability,
               lag(response) OVER (PARTITION BY session_id ORDER BY position) AS prompt,
               signal_is_language, signal_interjects_first, signal_next_is_opposite,
               signal_next_sounds_alike, signal_next_means_alike
        FROM turns JOIN labels USING (turn_id) JOIN keys USING (text))
    WHERE signal_is_language = 1 AND key != ''"""

# A rephrase resembles the failed request, in sound or in meaning, without reversing it.
PAIRS = """
    SELECT failed.turn_id, failed.speaker, failed.fold, NOT next.defect AS worked,
           failed.text AS source, failed.key AS source_key,
           next.text AS target, next.key AS target_key,
           round(failed.defect_probability * least(1, greatest(
               0, (failed.signal_next_sounds_alike - 0.4) / 0.4,
               (failed.signal_next_means_alike - 0.5) / 0.4)), 4) AS confidence
    FROM attempts failed JOIN attempts next ON next.session_id = failed.session_id
         AND next.position = failed.position + 1 + failed.signal_interjects_first::INTEGER
    WHERE failed.defect AND failed.signal_next_is_opposite = 0 AND failed.key != next.key
      AND coalesce(next.timestamp <= failed.timestamp + to_seconds($max_gap_seconds), true)
      AND confidence >= $min_confidence
    ORDER BY failed.turn_id"""

# Each user has one vote on a request, however often they made it. Its text is the spelling that
# most users had.
REQUESTS = f"""
    WITH viewed AS (FROM attempts JOIN {VIEWS} ON fold != without_fold),
    votes AS (
        SELECT without_fold, key, avg(defect_probability::DECIMAL(7, 6)) AS failure,
               bool_or(defect) AS failed, bool_or(NOT defect) AS worked
        FROM viewed GROUP BY without_fold, key, speaker
    ), spellings AS (
        SELECT without_fold, key, text FROM viewed GROUP BY without_fold, key, text
        QUALIFY row_number() OVER (
            PARTITION BY without_fold, key ORDER BY count(DISTINCT speaker) DESC, text) = 1
    )
    SELECT without_fold, key, text, count(*) AS users, countif(worked)::INTEGER AS worked_users,
           countif(failed)::INTEGER AS failed_users,
           round(avg(failure::DECIMAL(7, 6)), 4) AS failure_rate
    FROM votes JOIN spellings USING (without_fold, key) GROUP BY ALL ORDER BY without_fold, key"""


def find_attempts(db: Connection) -> None:
    """Create `attempts` from `turns` and `labels`."""
    texts = frame(db, "SELECT DISTINCT text FROM turns").text
    db.register("keys", pd.DataFrame({"text": texts, "key": texts.map(request_key)}))
    db.execute(_ATTEMPTS)


def find_pairs(db: Connection, settings: MiningSettings) -> None:
    """Create `pairs` from `attempts`."""
    limits = settings.model_dump(include={"max_gap_seconds", "min_confidence"})
    db.execute(f"CREATE TABLE pairs AS {PAIRS}", limits)

"""The tables that every provider learns from: attempts, transcripts, and how requests fare."""

from sayagain.logs.tables import Connection, frame
from sayagain.rewriting.views import VIEW_TABLE, key_table

# Turns that are language, with the key of their request and the reply that came before.
ATTEMPTS = """
    SELECT * EXCLUDE (signal_is_language) FROM (
        SELECT turn_id, session_id, position, timestamp, fold, text, key, entities, defect, user_id,
               coalesce(user_id, session_id) AS speaker, defect_probability, signal_is_language,
               lag(response) OVER (PARTITION BY session_id ORDER BY position) AS prompt,
               (1 << fold) | text_bit AS hidden
        FROM turns JOIN labels USING (turn_id) JOIN keys USING (text))
    WHERE signal_is_language = 1 AND key != '' ORDER BY turn_id"""

# Each annotation is its own speaker: a transcript needs no second user behind it.
TRANSCRIPTS = """
    SELECT turn_id AS speaker, turns.text AS heard, transcript AS text, said.key,
           heard.key = said.key AS was_heard,
           (1 << turns.fold) | heard.text_bit | said.text_bit AS hidden
    FROM annotations JOIN turns USING (turn_id)
    JOIN keys heard ON heard.text = turns.text JOIN keys said ON said.text = transcript
    WHERE said.key != '' ORDER BY turn_id"""

# Each user has one vote on a request, however often they made it. Its text is the spelling that
# most users had.
REQUESTS = f"""
    WITH uses AS (
        SELECT key, text, speaker, hidden, count(*) AS turns, countif(defect) AS defects,
               sum(defect_probability::DECIMAL(7, 6)) AS failure
        FROM attempts WHERE key IN (
            SELECT key FROM attempts GROUP BY key HAVING count(DISTINCT speaker) >= $min_users)
        GROUP BY ALL
    ), viewed AS (FROM uses JOIN {VIEW_TABLE} ON hidden & bit = 0),
    votes AS (
        SELECT view, key, sum(failure) / sum(turns) AS failure,
               sum(defects) > 0 AS failed, sum(defects) < sum(turns) AS worked
        FROM viewed GROUP BY view, key, speaker
    ), spellings AS (
        SELECT view, key, text FROM viewed GROUP BY view, key, text
        QUALIFY row_number() OVER (
            PARTITION BY view, key ORDER BY count(DISTINCT speaker) DESC, text) = 1
    )
    SELECT view, key, text, count(*) AS users, countif(worked)::INTEGER AS worked_users,
           countif(failed)::INTEGER AS failed_users,
           round(avg(failure::DECIMAL(7, 6)), 4) AS failure_rate
    FROM votes JOIN spellings USING (view, key)
    GROUP BY ALL HAVING users >= $min_users ORDER BY view, key"""


def find_attempts(db: Connection) -> None:
    """Create `keys`, `attempts` and `transcripts` from `turns`, `labels` and `annotations`."""
    texts = "SELECT text FROM turns UNION SELECT transcript FROM annotations WHERE transcript != ''"
    db.register("keys", key_table(frame(db, texts).text))
    db.execute(f"CREATE TABLE attempts AS {ATTEMPTS}; CREATE TABLE transcripts AS {TRANSCRIPTS}")


def find_requests(db: Connection, min_users: int) -> None:
    """Create `requests`: those that several users made, in each view."""
    db.execute(f"CREATE TABLE requests AS {REQUESTS}", {"min_users": min_users})

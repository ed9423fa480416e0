"""The tables that every provider learns from: attempts, rephrases, and how requests fare."""

import numpy as np
import pandas as pd

from sayagain.logs.tables import Connection, frame
from sayagain.rewriting.aftermath import OUTCOMES, RESCUES, WITHDRAWN
from sayagain.rewriting.families import find_families
from sayagain.rewriting.follow_ups import find_follow_ups
from sayagain.rewriting.views import PAST, VIEW_TABLE, bit, family_view, text_view
from sayagain.settings import MiningSettings
from sayagain.text.masking import is_masked
from sayagain.text.normalise import request_key

TABLES = ("attempts", "transcripts", "follow_ups", "pairs", "requests", "withdrawn", "sessions")
# The gate tries a rewriter that was built without this share of the annotations, the latest.
LATER_SHARE = 1 / 3

_IS_PAIR = "kind IN ('rephrase', 'rescue')"

_TEXTS = """
    SELECT text FROM turns UNION SELECT transcript FROM annotations WHERE transcript != ''
    UNION SELECT served FROM turns WHERE served != '' UNION SELECT unnest(declined) FROM turns"""

# Each session with the `bits` of the views that lack it. Undated ones go by their ids.
_SESSIONS = f"""
    WITH ordered AS (
        SELECT session_id, min(fold) AS fold, row_number() OVER (
            ORDER BY min(timestamp) NULLS FIRST, length(session_id), session_id) AS place
        FROM turns GROUP BY session_id
    ), cut AS (
        SELECT quantile_disc(place, {1 - LATER_SHARE}) AS last
        FROM annotations JOIN ordered USING (session_id) WHERE weight > 0)
    SELECT session_id, coalesce(place > cut.last, false) AS is_later,
           (1 << fold) | if(is_later, {bit(PAST)}, 0) AS bits
    FROM ordered, cut ORDER BY session_id"""

_WRITTEN = """
    SELECT turn_id, turns.session_id, turns.text AS heard, transcript AS text, said.key,
           heard.key AS heard_key
    FROM annotations JOIN turns USING (turn_id)
    JOIN keys heard ON heard.text = turns.text JOIN keys said ON said.text = transcript
    WHERE said.key != ''"""

_LINKS = f"""
    SELECT source_key AS key, target_key AS other, count(DISTINCT speaker) AS users
    FROM steps WHERE {_IS_PAIR} GROUP BY ALL
    UNION ALL SELECT heard_key, key, 1 FROM ({_WRITTEN}) WHERE heard_key NOT IN ('', key)"""

_CURRENT = """
    SELECT steps.* FROM (FROM next_turns UNION ALL BY NAME FROM rescues) steps
    JOIN turns USING (turn_id) LEFT JOIN withdrawn USING (source_key, target_key)
    WHERE withdrawn.source_key IS NULL OR coalesce(timestamp > since, NOT is_current)"""

# Turns that are language, with the key of their request and the reply that came before.
#
# A rewritten turn says nothing of its original, unless it led to a pair. Then the original counts
# as failed, and the rewrite that rescued it as said.
_ATTEMPTS = f"""
    WITH said AS (
        SELECT turn_id, session_id, timestamp, fold, text, served, entities, defect, user_id,
               coalesce(user_id, session_id) AS speaker, defect_probability, signal_is_language,
               lag(response) OVER (PARTITION BY session_id ORDER BY position) AS prompt
        FROM turns JOIN labels USING (turn_id)
    ), counted AS (
        FROM said WHERE served IS NULL
        UNION ALL
        SELECT * REPLACE (NULL AS entities, true AS defect, 1 AS defect_probability) FROM said
        WHERE served IS NOT NULL AND turn_id IN (SELECT turn_id FROM steps WHERE {_IS_PAIR})
        UNION ALL
        SELECT * REPLACE (NULL AS turn_id, served AS text, false AS defect) FROM said
        WHERE turn_id IN (SELECT turn_id FROM steps WHERE kind = 'rescue'))
    SELECT counted.* EXCLUDE (signal_is_language, served), key, family_view,
           sessions.bits | hiding.bits AS hidden
    FROM counted JOIN keys USING (text) JOIN hiding USING (key) JOIN sessions USING (session_id)
    WHERE signal_is_language = 1 AND key != '' ORDER BY turn_id, session_id, timestamp, text"""

# Each annotation is its own speaker: a transcript needs no second user behind it.
_TRANSCRIPTS = f"""
    SELECT turn_id AS speaker, heard, text, written.key, heard_key = written.key AS was_heard,
           sessions.bits | one.bits | other.bits AS hidden
    FROM ({_WRITTEN}) written JOIN sessions USING (session_id)
    JOIN hiding one ON one.key = written.key JOIN hiding other ON other.key = heard_key
    ORDER BY turn_id"""

_FOLLOW_UPS = """
    SELECT steps.*, sessions.bits | one.bits | other.bits AS hidden
    FROM steps JOIN turns USING (turn_id) JOIN sessions ON sessions.session_id = turns.session_id
    JOIN hiding one ON one.key = source_key JOIN hiding other ON other.key = target_key
    ORDER BY turn_id"""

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


def mine_tables(db: Connection, settings: MiningSettings) -> None:
    """Create TABLES from `turns`, `labels` and `annotations`."""
    texts = frame(db, _TEXTS).text
    keys = pd.DataFrame({"text": texts, "key": texts.map(_key_to_learn)}, dtype="string")
    db.register("keys", keys)
    several = {"min_users": settings.min_users}
    db.execute(f"CREATE TABLE outcomes AS {OUTCOMES}")
    db.execute(f"CREATE TABLE withdrawn AS {WITHDRAWN}", several)
    db.execute(f"CREATE TABLE rescues AS {RESCUES}", several)
    db.register("next_turns", find_follow_ups(db, settings))
    db.execute(f"CREATE TABLE steps AS {_CURRENT}")
    db.register("hiding", _hiding(keys.key.drop_duplicates(), find_families(frame(db, _LINKS))))
    db.execute(
        f"""CREATE TABLE sessions AS {_SESSIONS};
            CREATE TABLE attempts AS {_ATTEMPTS};
            CREATE TABLE transcripts AS {_TRANSCRIPTS};
            CREATE TABLE follow_ups AS {_FOLLOW_UPS};
            CREATE TABLE pairs AS FROM follow_ups WHERE {_IS_PAIR}"""
    )
    db.execute(f"CREATE TABLE requests AS {REQUESTS}", several)


def _key_to_learn(text: str) -> str:
    """Nothing is learned from an empty key, and so nothing from a text that was masked."""
    return "" if is_masked(text) else request_key(text)


def _hiding(keys: pd.Series, families: dict[str, str]) -> pd.DataFrame:
    """For each key, the `bits` of the two views that lack it."""
    views = [family_view(families.get(key, key)) for key in keys]
    bits = [bit(text_view(key)) | bit(view) for key, view in zip(keys, views, strict=True)]
    return keys.to_frame().assign(family_view=np.array(views, int), bits=np.array(bits, int))

"""What became of the rewrites that were served.

A good rewrite silences its own evidence: nobody needs to rephrase any more. So a turn that it
rescued stands for the failure and the rephrase that it spared. A rewrite that keeps failing is
withdrawn, and the rephrases from before count no longer.
"""

# A rewrite is withdrawn when it failed for this share of its latest users.
LATEST_USERS, MAX_FAILED_SHARE = 20, 0.6
# After this long without a failure, it may be learned again from later rephrases.
WITHDRAWN_DAYS = 30
# That of a pair which only the interpreter vouches for. Such pairs keep a rewrite alive, but are
# not sure enough to teach the arbiter, which would be learning from itself.
UNCONFIRMED = 0.4

# Each rewrite that was acted on or turned down, with `turns`, `labels` and `keys`.
OUTCOMES = """
    WITH offered AS (
        SELECT turn_id, served AS target, coalesce(verdict, NOT defect) AS worked, verdict
        FROM turns JOIN labels USING (turn_id) WHERE served IS NOT NULL
        UNION ALL SELECT turn_id, unnest(declined), false, false FROM turns)
    SELECT turn_id, coalesce(user_id, session_id) AS speaker, turns.text AS source,
           coalesce(timestamp, decided_at) AS timestamp,
           heard.key AS source_key, target, meant.key AS target_key, worked, offered.verdict
    FROM offered JOIN turns USING (turn_id)
    JOIN keys heard ON heard.text = turns.text JOIN keys meant ON meant.text = target"""

WITHDRAWN = f"""
    WITH votes AS (
        FROM outcomes QUALIFY row_number() OVER (
            PARTITION BY source_key, target_key, speaker ORDER BY timestamp DESC, turn_id DESC) = 1
    ), latest AS (
        FROM votes QUALIFY row_number() OVER (
            PARTITION BY source_key, target_key ORDER BY timestamp DESC, turn_id) <= {LATEST_USERS})
    SELECT source_key, target_key, max(timestamp) AS since,
           since > (SELECT max(coalesce(timestamp, decided_at)) FROM turns)
               - to_days({WITHDRAWN_DAYS}) AS is_current
    FROM latest GROUP BY source_key, target_key
    HAVING countif(NOT worked) >= greatest($min_users, {MAX_FAILED_SHARE} * count(*))
    ORDER BY ALL"""

# In the shape of follow-ups. Where the original works when it is left alone, nothing was spared.
RESCUES = f"""
    WITH sound AS (
        SELECT key AS source_key FROM turns JOIN labels USING (turn_id) JOIN keys USING (text)
        WHERE served IS NULL AND key IN (SELECT source_key FROM outcomes) GROUP BY key
        HAVING count(DISTINCT coalesce(user_id, session_id)) >= $min_users
           AND avg(defect::INTEGER) < 0.5)
    SELECT turn_id, speaker, source, source_key, target, target_key, worked, 'rescue' AS kind,
           if(verdict, 1, {UNCONFIRMED}) AS confidence
    FROM outcomes WHERE worked AND (verdict OR source_key NOT IN (FROM sound))"""

"""Which signals a log holds, and what each missing one turns off."""

from typing import Any

from sayagain.logs.tables import Connection, records

WITHOUT = {
    "timestamp": "no daily rates, drift checks or pauses between turns",
    "user_id": "sessions stand in for users, so one user with many sessions counts as many",
    "response": "apologies and repeated prompts go unseen",
    "kind": "every turn counts as language, buttons included",
    "intent": "failures are not told apart by intent",
    "intent_confidence": "unsure understanding goes unseen",
    "entities": "corrected values go unseen, and only safety.protected_words protects requests",
    "fallback": "only the wording of a reply shows that nothing was understood",
    "asr_confidence": "mishearings are inferred from rephrases alone",
    "asr_alternatives": "no rewrites come from the recogniser's other hypotheses",
    "barge_in": "interruptions go unseen",
    "feedback": "no explicit ratings",
    "dwell_seconds": "answers that were dropped at once go unseen",
    "valence": "no measured tone of voice",
    "satisfaction": "no measured satisfaction",
    "domain": "no rates by domain",
    "locale": "no rates by locale",
    "device": "no rates by device",
}


def describe_turns(db: Connection) -> dict[str, Any]:
    """Counts of the view `turns`, and under `signals` the share of turns that has each one."""
    shares = ", ".join(f"'{name}': count({name}) / greatest(count(*), 1)" for name in WITHOUT)
    (found,) = records(
        db,
        f"""SELECT count(*) AS turns, count(DISTINCT session_id) AS sessions,
                   count(DISTINCT user_id) AS users, count(*) FILTER (simulated) AS simulated,
                   {{{shares}}} AS signals
            FROM turns""",
    )
    return found

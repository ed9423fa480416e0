"""Rewrites that users' rephrases call for, but that only a person may approve."""

import pandas as pd

from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.safety import objection

# Below this chance of success, the rephrases go too many ways to be worth a person's time.
MIN_SUCCESS = 0.25
COLUMNS = {
    "text": "string",
    "rewrite": "string",
    "changes": "string",
    "success": float,
    "users": int,
}


def awaiting_review(knowledge: Knowledge, protected: frozenset[str]) -> pd.DataFrame:
    rows = [
        (heard, rule.text, reason, rule.score, rule.users)
        for key, rules in knowledge.graph.items()
        for rule in rules
        if rule.score >= MIN_SUCCESS
        and (reason := objection(heard := knowledge.history[key].text, rule.text, protected))
    ]
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    return table.sort_values(["users", "text"], ascending=[False, True], ignore_index=True)

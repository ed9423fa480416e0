"""Joins each turn with the service's decision on it, and with the user's answer."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa

from sayagain.logs.tables import Connection, records
from sayagain.text import english
from sayagain.text.normalise import in_digits, normalise, request_key

# Given decision ids, a table that holds at least those decisions.
FindDecisions = Callable[[list[str]], pa.Table]

_ADDED = pa.schema(
    {
        "file": pa.string(),
        "place": pa.int64(),
        "served": pa.string(),
        "declined": pa.list_(pa.string()),
        "verdict": pa.bool_(),
        "decided_at": pa.timestamp("us"),
        "release": pa.string(),
        "mode": pa.string(),
        "trial": pa.string(),
        "rule": pa.string(),
        "probability": pa.float64(),
    }
)
_YES = re.compile(rf"{english.AGREEMENT.pattern}|(true|okay)$")
_NO = re.compile(r"(no|nope|nah|not|neither|none|false)\b")
_PICK = re.compile(r"(?:the |number |option )?([12])(?:st|nd)?(?: 1)?(?: please)?")


class Outcome(NamedTuple):
    served: str | None = None
    """The rewrite that the assistant acted on, if any."""
    declined: Sequence[str] = ()
    """Rewrites that the user was offered and turned down."""
    verdict: bool | None = None
    """Whether the user said that `served` was what they wanted."""


def outcome_of(
    action: str, served: str, options: Sequence[str], ask_after: bool, answer: str | None
) -> Outcome:
    """An answer that is neither a yes, a no nor one of the options counts as none."""
    said = normalise(answer or "")
    says_yes = bool(_YES.match(said)) and english.NEGATIONS.isdisjoint(said.split())
    says_no = bool(_NO.match(said))
    if action == "rewrite":
        return Outcome(served, verdict=says_yes if ask_after and (says_yes or says_no) else None)
    picked = [option for option in options if request_key(option) == request_key(said)]
    if action == "confirm" and says_yes:
        picked = list(options)
    elif action == "choose" and (number := _PICK.fullmatch(in_digits(said))):
        picked = [options[int(number[1]) - 1]]
    if picked:
        return Outcome(picked[0], [option for option in options if option != picked[0]], True)
    return Outcome(declined=options if says_no else ())


def join_decisions(db: Connection, turns: str, find: FindDecisions | None) -> str:
    """A query for the table `turns` with the added columns. A verdict counts as a rating."""
    cited = f"SELECT DISTINCT decision_id FROM {turns} WHERE decision_id IS NOT NULL"
    ids = [cite for (cite,) in db.execute(cited).fetchall()]
    rows = []
    if ids and find:
        db.register("decisions", find(ids))
        rows = records(
            db,
            f"""SELECT file, place, answer, decisions.*, decisions.at AS decided_at
                FROM {turns} JOIN decisions ON id = decision_id""",
        )
    for row in rows:
        given = row["action"], row["served"], row["options"] or [], row["ask_after"], row["answer"]
        row |= outcome_of(*given)._asdict()
    db.register("added", pa.Table.from_pylist(rows, _ADDED))
    return f"""SELECT * REPLACE (coalesce(feedback, 2 * verdict::INTEGER - 1) AS feedback)
               FROM {turns} LEFT JOIN added USING (file, place)"""

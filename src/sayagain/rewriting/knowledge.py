"""All that the providers and the arbiter know of past traffic."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from sayagain.logs.tables import Connection, records
from sayagain.rewriting.language import Counts, count_ngrams
from sayagain.text.normalise import request_key


class History(NamedTuple):
    """How a request has fared."""

    text: str
    users: int = 0
    failure_rate: float | None = None
    transcripts: int = 0
    """How often annotators wrote it down as what was said."""
    is_target: bool = False
    """Whether anyone may be served it: it worked for several users, or is a transcript."""


Rules = dict[str, tuple[str, float]]


@dataclass(frozen=True)
class Knowledge:
    """Requests are looked up by their key."""

    history: dict[str, History]
    graph: Rules
    generated: Rules
    ngrams: Counts

    @classmethod
    def gather(cls, db: Connection, without_fold: int, min_users: int) -> Self:
        """From `requests`, `graph`, `generated`, `attempts` and `annotations`."""

        def rows(query: str) -> list[tuple]:
            return [tuple(row.values()) for row in records(db, query, fold=without_fold)]

        def rules(table: str) -> Rules:
            found = rows(f"SELECT key, text, score FROM {table} WHERE without_fold = $fold")
            return {key: (text, score) for key, text, score in found}

        history = {
            key: History(text, users, failure_rate, is_target=worked_users >= min_users)
            for key, text, users, failure_rate, worked_users in rows(
                "SELECT key, text, users, failure_rate, worked_users FROM requests "
                f"WHERE without_fold = $fold AND users >= {min_users}"
            )
        }
        transcripts = [
            text
            for (text,) in rows(
                "SELECT transcript FROM annotations WHERE fold != $fold AND transcript IS NOT NULL"
            )
        ]
        for text, count in sorted(Counter(transcripts).items()):
            if key := request_key(text):
                known = history.get(key, History(text))
                history[key] = known._replace(transcripts=known.transcripts + count, is_target=True)
        worked = rows(
            "SELECT DISTINCT text, prompt, speaker FROM attempts WHERE fold != $fold AND NOT defect"
        )
        ngrams = count_ngrams(worked, transcripts, min_users)
        return cls(history, rules("graph"), rules("generated"), ngrams)

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = json.loads(path.read_text())
        return cls(**stored | {"history": {k: History(*h) for k, h in stored["history"].items()}})

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(vars(self), sort_keys=True))

    def history_of(self, text: str) -> History:
        return self.history.get(request_key(text)) or History(text)

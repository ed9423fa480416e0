"""Tables of rewrites for whole requests, as the graph and the generator work them out."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

COLUMNS = {"key": "string", "text": "string", "score": "float64", "users": "int64"}


class Rule(NamedTuple):
    text: str
    score: float
    users: int
    """Those whose failures it was learned from."""


def write_rules(by_view: Mapping[int, pd.DataFrame], path: Path) -> None:
    tables = [
        rules[list(COLUMNS)].astype(COLUMNS).assign(view=view) for view, rules in by_view.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.concat(tables).to_parquet(path, index=False)

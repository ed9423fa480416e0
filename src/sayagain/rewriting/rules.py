"""Tables of rewrites for whole requests, as the graph and the generator work them out."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

COLUMNS = {"key": "string", "text": "string", "score": "float64"}


def write_rules(by_left_out_fold: Mapping[int, pd.DataFrame], path: Path) -> None:
    tables = [
        rules[list(COLUMNS)].astype(COLUMNS).assign(without_fold=fold)
        for fold, rules in by_left_out_fold.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.concat(tables).to_parquet(path, index=False)

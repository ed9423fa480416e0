"""The rules for a valid turn, run as a Great Expectations suite."""

from collections import Counter
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations import expectations as gxe
from great_expectations.data_context.types.base import ProgressBarsConfig

from sayagain.logs.rules import RULES, Between, OneOf, Present, Rule
from sayagain.logs.tables import Connection

CHUNK_ROWS = 250_000
_EVERY_ROW = {"result_format": "COMPLETE", "partial_unexpected_count": 0}


def find_rejects_with_suite(db: Connection) -> list[dict[str, Any]]:
    """Create `rejects` as `rules.find_rejects` does, and return each expectation's result."""
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("logs").add_dataframe_asset("turns")
    chunks = asset.add_batch_definition_whole_dataframe("chunk")
    readable = gxe.ExpectColumnValuesToBeNull(column="problem")
    expectations = [readable, *map(_expectation, RULES)]
    suite = gx.ExpectationSuite(name="turns", expectations=expectations)

    unexpected: Counter[str] = Counter()
    rejects = []
    # Chunks of pandas, because the library's SQL engine does not work on DuckDB.
    query = f"SELECT file, place, problem, {', '.join(map(_column, RULES))} FROM ingested"
    for batch in db.sql(query).to_arrow_reader(CHUNK_ROWS):
        chunk = batch.to_pandas()
        results = chunks.get_batch({"dataframe": chunk}).validate(suite, result_format=_EVERY_ROW)
        failing = dict(map(_failing_rows, results.results))
        unexpected.update({column: len(rows) for column, rows in failing.items()})
        reason = chunk.problem.copy()
        for rule in RULES:
            reason[chunk.index.isin(failing[rule.column]) & reason.isna()] = rule.reason
        rejects.append(chunk[["file", "place"]].assign(reason=reason).dropna())

    db.register("found", pd.concat(rejects))
    db.execute(
        "CREATE TABLE rejects AS SELECT file::TEXT file, place, reason::TEXT reason FROM found"
    )
    return [
        {
            "expectation": expectation.expectation_type,
            **expectation.configuration.kwargs,
            "unexpected_count": unexpected[expectation.column],
        }
        for expectation in expectations
    ]


def _expectation(rule: Rule) -> Any:
    match rule:
        case Present(column):
            return gxe.ExpectColumnValuesToNotBeNull(column=column)
        case OneOf(column, allowed):
            return gxe.ExpectColumnValuesToBeInSet(column=column, value_set=list(allowed))
        case Between(column, low, high):
            return gxe.ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high)


def _column(rule: Rule) -> str:
    match rule:
        case Present(column):
            # Only its presence matters, and strings are slow to copy into pandas.
            return f"length({column}) AS {column}"
        case Between(column, measure=str(measure)):
            return f"{measure} AS {column}"
    return rule.column


def _failing_rows(result: Any) -> tuple[str, list[int]]:
    column = result.expectation_config.kwargs["column"]
    # A crash inside the library is reported as a failed expectation without rows.
    if "unexpected_count" not in result.result:
        raise RuntimeError(f"the expectation on {column} crashed: {result.exception_info}")
    return column, result.result.get("unexpected_index_list") or []

"""Recent traffic against the days before."""

from pathlib import Path
from typing import Any

import pandas as pd
from evidently import DataDefinition, Dataset, Report
from evidently.metrics import ValueDrift

from sayagain.logs.tables import Connection, frame
from sayagain.schema import SLICES, Alert
from sayagain.settings import MonitoringSettings

MAX_ROWS = 50_000
MAX_CATEGORIES = 30
# No text: Evidently would copy users' words into its page.
CATEGORIES = ("kind", "intent", "fallback", *SLICES)
NUMBERS = ("words", "asr_confidence", "intent_confidence", "defect_probability")

_SIDE = f"""
    WITH dated AS (
        SELECT *, len(string_split(text, ' ')) AS words
        FROM turns JOIN labels USING (turn_id) WHERE timestamp IS NOT NULL)
    SELECT {", ".join(f"coalesce({name}::TEXT, '(missing)') AS {name}" for name in CATEGORIES)},
           {", ".join(NUMBERS)}
    FROM dated
    WHERE (timestamp > (SELECT max(timestamp) FROM dated) - to_days($days::INTEGER)) = $is_recent
    ORDER BY md5(turn_id) LIMIT {MAX_ROWS}"""


def measure_drift(db: Connection, settings: MonitoringSettings, page: Path) -> dict[str, Any]:
    """`distances` is None, and no page is written, where either side has too few turns."""
    recent, earlier = (
        frame(db, _SIDE, days=settings.recent_days, is_recent=side) for side in (True, False)
    )
    sizes = {"recent_turns": len(recent), "earlier_turns": len(earlier)}
    if min(sizes.values()) < settings.min_turns:
        return sizes | {"distances": None, "drifted": []}

    for name in CATEGORIES:
        # A long tail of rare values differs between any two samples.
        common = pd.concat([recent[name], earlier[name]]).value_counts().index[:MAX_CATEGORIES]
        for side in (recent, earlier):
            side[name] = side[name].where(side[name].isin(common), "(other)")
    varies = pd.concat([recent, earlier]).nunique() > 1
    categories = [name for name in CATEGORIES if varies[name]]
    numbers = [n for n in NUMBERS if varies[n] and recent[n].count() and earlier[n].count()]
    methods = dict.fromkeys(categories, "jensenshannon") | dict.fromkeys(numbers, "wasserstein")

    definition = DataDefinition(categorical_columns=categories, numerical_columns=numbers)
    current, reference = (
        Dataset.from_pandas(side[list(methods)], data_definition=definition)
        for side in (recent, earlier)
    )
    limit = settings.max_distance
    checks = [ValueDrift(column=name, method=how, threshold=limit) for name, how in methods.items()]
    snapshot = Report(checks).run(current, reference)
    snapshot.save_html(str(page))
    results = snapshot.dict()["metrics"]
    distances = {result["config"]["column"]: round(float(result["value"]), 4) for result in results}
    drifted = [name for name, distance in distances.items() if distance >= limit]
    return sizes | {"distances": distances, "drifted": drifted}


def drift_alerts(drift: dict[str, Any], settings: MonitoringSettings) -> list[Alert]:
    return [
        Alert(
            f"drift:{name}",
            f"The traffic changed: {name}",
            f"In the last {settings.recent_days} days ({drift['recent_turns']:,} turns), {name} "
            f"lies {drift['distances'][name]:.2f} from the days before, and the limit is "
            f"{settings.max_distance}. See reports/monitoring/drift.html.",
        )
        for name in drift["drifted"]
    ]

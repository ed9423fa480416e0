import numpy as np
import pandas as pd
import pytest

from sayagain.logs.tables import connect, frame
from sayagain.monitoring.drift import drift_alerts, measure_drift
from sayagain.monitoring.feedback import engagement_correlations, feedback_rates
from sayagain.monitoring.quality import SAMPLE, measure_quality, quality_alerts
from sayagain.settings import load_settings

SETTINGS = load_settings().monitoring.model_copy(update={"min_turns": 300})


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_an_interpreter_that_disagrees_with_the_sample_alerts(learned, tmp_path, is_shuffled):
    with connect(labels=learned.labels, annotations=learned.annotations) as db:
        sample = frame(db, SAMPLE)
    if is_shuffled:
        sample["annotated"] = np.random.default_rng(0).permutation(sample.annotated)
    quality = measure_quality(sample, SETTINGS, tmp_path / "page.html")
    assert len(quality_alerts(quality, SETTINGS)) == is_shuffled
    assert (tmp_path / "page.html").stat().st_size > 100_000


def test_hand_picked_annotations_never_measure(learned):
    picked = pd.read_parquet(learned.annotations).assign(weight=0.0)
    with connect(labels=learned.labels, annotations=picked) as db:
        assert frame(db, SAMPLE).empty


@pytest.mark.parametrize(("device", "incidents"), [("device", []), ("'watch'", ["drift:device"])])
def test_drift_is_named_by_its_column(learned, tmp_path, device, incidents):
    with connect(logged=learned.turns, labels=learned.labels) as db:
        changed = f"CASE WHEN day >= '2026-03-12' THEN {device} ELSE device END AS device"
        db.execute(f"CREATE VIEW turns AS SELECT * REPLACE ({changed}) FROM logged")
        drift = measure_drift(db, SETTINGS, tmp_path / "page.html")
    assert [alert.incident for alert in drift_alerts(drift, SETTINGS)] == incidents
    assert "paper boats" not in (tmp_path / "page.html").read_text()


def test_negative_feedback_is_counted_by_slice_and_set_against_engagement():
    # Traffic grows by itself, and falls on the days with more complaints.
    rows = [
        {"day": f"2026-03-{day:02}", "unprompted_polarity": -1 if turn < complaints else 0}
        for day, complaints in enumerate(np.random.default_rng(0).integers(1, 20, 20), 1)
        for turn in range(200 + 30 * day - 5 * complaints)
    ]
    table = pd.DataFrame(rows).assign(turn_id=lambda t: t.index, domain="music")
    turns = table.assign(timestamp=pd.to_datetime(table.day), intent="a", locale="b", device="c")
    labels = table[["turn_id", "unprompted_polarity"]]
    with connect(
        turns=turns.assign(kind="typed").drop(columns=labels.columns[1]), labels=labels
    ) as db:
        (music,) = [row for row in feedback_rates(db) if row["slice"] == "domain"]
        correlations = engagement_correlations(db)
    assert music["negative"] == round(-1000 * table.unprompted_polarity.mean(), 1)
    assert [(row["domain"], row["rate"]) for row in correlations] == [
        ("(all)", "negative"),
        ("music", "negative"),
    ]
    assert correlations[0]["r"] < -0.8

"""Checks the interpreter against the annotations, and recent traffic against earlier days."""

import warnings
from dataclasses import asdict

from sayagain.logs.tables import connect, frame
from sayagain.monitoring.drift import drift_alerts, measure_drift
from sayagain.monitoring.feedback import engagement_correlations, feedback_rates
from sayagain.monitoring.quality import SAMPLE, measure_quality, quality_alerts
from sayagain.workspace import Workspace, write_json
from sayagain.workspace.stage import Result, run_stage


def monitor(workspace: Workspace) -> Result:
    settings = workspace.settings.monitoring
    views = {name: getattr(workspace, name) for name in ("turns", "labels", "annotations")}
    # Evidently warns of every empty bin in its charts.
    with connect(**views) as db, warnings.catch_warnings(action="ignore"):
        feedback = {"rates": feedback_rates(db), "engagement": engagement_correlations(db)}
        write_json(workspace.feedback, feedback)
        quality = measure_quality(frame(db, SAMPLE), settings, workspace.quality_page)
        drift = measure_drift(db, settings, workspace.drift_page)
    alerts = quality_alerts(quality, settings) + drift_alerts(drift, settings)
    write_json(workspace.alerts, list(map(asdict, alerts)))
    return Result(
        "; ".join(alert.title for alert in alerts) or "no alerts",
        metrics={"interpreter": quality, "drift": drift},
    )


if __name__ == "__main__":
    run_stage("monitor", monitor)

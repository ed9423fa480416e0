"""Estimates defect rates, and looks for changes in the logs and in the interpreter."""

from sayagain.logs.tables import connect
from sayagain.monitoring.feedback import engagement_correlations, feedback_rates
from sayagain.monitoring.rates import defect_rates, rate_of_the_log
from sayagain.monitoring.watch import watch
from sayagain.reports.monitoring import write_monitoring_page
from sayagain.workspace import Workspace, write_json
from sayagain.workspace.stage import Result, run_stage


def monitor(workspace: Workspace) -> Result:
    with connect(**workspace.tables("turns", "labels", "annotations")) as db:
        feedback = {"rates": feedback_rates(db), "engagement": engagement_correlations(db)}
        rates, overall = defect_rates(db), rate_of_the_log(db)
        found = watch(db, workspace.settings.monitoring, workspace.monitoring)
    write_monitoring_page(found, workspace.monitoring)
    write_json(workspace.feedback, feedback)
    write_json(workspace.rates, rates)
    write_json(workspace.alerts, found.inspection.to_dict())
    return Result(
        "; ".join(alert.title for alert in found.inspection.alerts) or "no alerts",
        metrics={
            "interpreter": found.quality,
            "days": len(found.history.days),
            "rate": overall,
            "reduction": rates[0]["reduction"],
        },
    )


if __name__ == "__main__":
    run_stage("monitor", monitor)

"""Records and sends the monitor's alerts."""

import json

from sayagain.monitoring.delivery import notify
from sayagain.schema import Alert
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def send_alerts(workspace: Workspace) -> Result:
    alerts = [Alert(**alert) for alert in json.loads(workspace.alerts.read_text())]
    counts = notify(workspace, alerts)
    failed = f", {counts['failed']} FAILED and will be retried" if counts["failed"] else ""
    return Result(f"{counts['new']} new alerts, {counts['sent']} sent{failed}")


if __name__ == "__main__":
    run_stage("notify", send_alerts)

"""sayagain status and sayagain rollback."""

import json
from dataclasses import asdict
from pathlib import Path

from sayagain.release.rollout import rollback
from sayagain.store.alerts import open_alerts
from sayagain.store.database import in_utc, transaction
from sayagain.store.releases import all_releases, live_release
from sayagain.workspace import Workspace

MAX_SHOWN = 10


def show_status(folder: Path, as_json: bool) -> None:
    workspace = Workspace.open(folder)
    with transaction(workspace.database) as db:
        live, releases, alerts = live_release(db), all_releases(db), open_alerts(db).values()
    verdict = json.loads(workspace.verdict.read_text()) if workspace.verdict.exists() else None
    if as_json:
        status = {
            "live": live.id if live else None,
            "releases": list(map(asdict, releases)),
            "verdict": verdict,
            "alerts": list(map(asdict, alerts)),
        }
        print(json.dumps(status, default=lambda moment: in_utc(moment).isoformat()))
        return

    print(f"Live: {live.id if live else 'none, so nothing is rewritten'}")
    for release in releases[:MAX_SHOWN]:
        since = f"{in_utc(release.changed_at):%Y-%m-%d %H:%M} UTC"
        print(f"  {release.id}  {release.status:<12} since {since}")
    if verdict:
        print(f"Latest candidate: {verdict['candidate']}, {verdict['outcome']}")
        for check in verdict["checks"]:
            print(f"  {check['outcome']}  {check['name']}: {check['reason']}")
    for alert in alerts:
        print(f"Alert: {alert.title}. {alert.body}")


def roll_back(folder: Path) -> None:
    withdrawn, live = rollback(Workspace.open(folder))
    now = f"Release {live.id} is live again." if live else "No release is live now."
    print(f"Rolled back {withdrawn.id}. {now}")

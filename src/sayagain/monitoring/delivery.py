"""Sends each open alert to each destination once."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence

import apprise

from sayagain.errors import UserError
from sayagain.schema import Alert
from sayagain.store.alerts import record_alerts, record_delivery, undelivered
from sayagain.store.database import transaction
from sayagain.workspace import Workspace


def notify(workspace: Workspace, current: Sequence[Alert]) -> Counter[str]:
    """Counts alerts as `new`, and deliveries as `sent` or `failed`. The next run retries those."""
    with transaction(workspace.database) as db:
        counts = Counter(new=record_alerts(db, current))
    for name, destination in _destinations(workspace).items():
        with transaction(workspace.database) as db:
            waiting = undelivered(db, name)
        for id, alert in waiting.items():
            title, kind = f"sayagain: {alert.title}", apprise.NotifyType.WARNING
            is_sent = destination.notify(title=title, body=alert.body, notify_type=kind)
            counts["sent" if is_sent else "failed"] += 1
            if is_sent:
                with transaction(workspace.database) as db:
                    record_delivery(db, id, name)
    return counts


def _destinations(workspace: Workspace) -> dict[str, apprise.Apprise]:
    """By a hash of the URL, because a URL often holds a token."""
    urls = [*workspace.settings.alerts.urls, *os.environ.get("SAYAGAIN_ALERT_URLS", "").split()]
    destinations = {}
    for number, url in enumerate(urls, 1):
        if not (destination := apprise.Apprise()).add(url):
            raise UserError(
                f"alert URL {number} is not one that Apprise knows. "
                "Check alerts.urls in params.yaml, and SAYAGAIN_ALERT_URLS."
            )
        destinations[hashlib.sha256(url.encode()).hexdigest()] = destination
    return destinations

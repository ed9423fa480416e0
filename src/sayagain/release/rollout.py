"""Deploying and rolling back. Each can be repeated, or killed, without harm."""

import hashlib
from dataclasses import dataclass

from sayagain.bundle import Bundle
from sayagain.errors import UserError
from sayagain.logs.tables import arrow_batches, connect
from sayagain.schema import Verdict
from sayagain.store import releases
from sayagain.store.database import opened, transaction
from sayagain.store.folders import copy_whole
from sayagain.store.habits import publish_habits
from sayagain.store.releases import Release, Status
from sayagain.workspace import Workspace

_PERSONAL_INDEXES = """
    SELECT user_id, to_json(list(json_array(key, text, affinity, anticipation, fixes) ORDER BY key))
        AS habits
    FROM personal GROUP BY user_id"""


@dataclass(frozen=True)
class Deployment:
    candidate: str
    status: Status | None
    """None if the candidate is not a release."""
    live: str | None

    def describe(self) -> str:
        if self.status == "live":
            return f"release {self.candidate} is live"
        fate = {
            None: "was not released",
            "shadow": "is in shadow",
            "retired": "was released before, and is retired",
            "rolled_back": "was rolled back, and stays so",
        }[self.status]
        live = f"release {self.live} stays live" if self.live else "no release is live"
        return f"candidate {self.candidate} {fate}; {live}"


def deploy(workspace: Workspace, bundle: Bundle, verdict: Verdict) -> Deployment:
    if verdict.candidate != bundle.id:
        raise UserError("the verdict is on another candidate. Run dvc repro to judge this one.")
    passed = verdict.outcome == "pass"
    if passed:
        if not (stored := workspace.releases / bundle.id).exists():
            copy_whole(bundle.folder, stored)
        Bundle.open(stored)
    with transaction(workspace.database) as db:
        if passed and releases.find_release(db, bundle.id) is None:
            releases.add_in_shadow(db, bundle.id)
        release = releases.find_release(db, bundle.id)
        is_waiting = release is not None and release.status in ("shadow", "retired")
        if passed and is_waiting and workspace.settings.rollout.mode == "direct":
            releases.make_live(db, bundle.id)
        release, live = releases.find_release(db, bundle.id), releases.live_release(db)
    return Deployment(bundle.id, release.status if release else None, live.id if live else None)


def publish_personal_indexes(workspace: Workspace) -> None:
    """They go to the database, from which a user can be erased, and to no bundle."""
    with workspace.personal.open("rb") as file:
        version = hashlib.file_digest(file, "sha256").hexdigest()
    with connect(personal=workspace.personal) as db, opened(workspace.database) as database:
        batches = arrow_batches(db, _PERSONAL_INDEXES, size=1000)
        publish_habits(database, version, (batch.to_pylist() for batch in batches))


def rollback(workspace: Workspace) -> tuple[Release, Release | None]:
    """Returns the release that was withdrawn, and the one that is live in its place."""
    with transaction(workspace.database) as db:
        live = releases.live_release(db)
        if live is None:
            raise UserError("no release is live, so there is nothing to roll back.")
        earlier, passed_over = releases.find_release(db, live.replaced), {live.id}
        while earlier and not (earlier.status == "retired" and _is_whole(workspace, earlier)):
            passed_over.add(earlier.id)
            before = None if earlier.replaced in passed_over else earlier.replaced
            earlier = releases.find_release(db, before)
        releases.roll_back(db, live, earlier)
    return live, earlier


def _is_whole(workspace: Workspace, release: Release) -> bool:
    try:
        Bundle.open(workspace.releases / release.id)
    except UserError:
        return False
    return True

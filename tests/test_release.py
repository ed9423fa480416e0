"""The gate, and releases on both databases."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from sayagain.bundle import Bundle
from sayagain.errors import UserError
from sayagain.monitoring.delivery import notify
from sayagain.release.gate import check_interpreter, check_rewriter
from sayagain.release.rollout import deploy, rollback
from sayagain.schema import Alert, Check, Verdict
from sayagain.settings import DEFAULTS, load_settings
from sayagain.store.database import transaction
from sayagain.store.releases import all_releases
from sayagain.store.tables import metadata
from sayagain.workspace import Workspace
from tests.making import release_bundle, set_params


def trials(wins=0, losses=0, broken=0, turns=400):
    gains = [1] * wins + [-1] * (losses + broken)
    table = pd.DataFrame({"gain": gains + [0] * (turns - len(gains)), "weight": 1.0})
    return table.assign(case=table.index, was_right=table.index >= wins + losses)


@pytest.mark.parametrize(
    ("candidate", "live", "outcome"),
    [
        (trials(wins=30, losses=5), None, "pass"),
        (trials(wins=30, turns=99), None, "hold"),
        (trials(), None, "hold"),
        (trials(wins=4), None, "hold"),
        (trials(wins=12, losses=9), None, "hold"),
        (trials(wins=3, losses=20), None, "fail"),
        (trials(wins=80, broken=12), None, "fail"),
        (trials(wins=30), trials(wins=60), "fail"),
        (trials(wins=30), trials(wins=20), "pass"),
    ],
)
def test_the_verdict_follows_the_evidence(candidate, live, outcome):
    assert (
        Verdict("c", tuple(check_rewriter(candidate, live, load_settings().gate))).outcome
        == outcome
    )


def test_oversampled_wins_count_for_what_they_stand_for():
    drawn = trials(wins=30, losses=10)
    drawn.loc[drawn.gain > 0, "weight"] = 0.05
    assert check_rewriter(drawn, None, load_settings().gate)[0].outcome == "fail"


@pytest.mark.parametrize(("healthy", "outcome"), [(True, "pass"), (False, "fail"), (None, "hold")])
def test_an_unmeasured_interpreter_holds(healthy, outcome):
    assert check_interpreter({"healthy": healthy, "auc": 0.7, "annotations": 9}).outcome == outcome


@pytest.fixture
def empty(any_database, tmp_path):
    shutil.copy(DEFAULTS, tmp_path)
    return Workspace(tmp_path)


def candidate(workspace, content):
    for part in (workspace.interpreter, workspace.attributor, workspace.rewriter):
        part.mkdir(parents=True, exist_ok=True)
        (part / "model").write_text(content)
    workspace.trials.touch()
    shutil.rmtree(workspace.candidate, ignore_errors=True)
    return Bundle.seal(workspace)


def release(workspace, content, outcome="pass"):
    return release_bundle(workspace, candidate(workspace, content), outcome)


def statuses(workspace):
    with transaction(workspace.database) as db:
        return [release.status for release in all_releases(db)]


def test_only_a_pass_goes_live_and_only_once(empty):
    first = release(empty, "a")
    assert release(empty, "a") == first and first.live == first.candidate
    assert release(empty, "b", "hold").live == release(empty, "c", "fail").live == first.live
    assert statuses(empty) == ["live"]
    assert [folder.name for folder in empty.releases.iterdir()] == [first.live]


def test_a_rollback_returns_step_by_step_and_is_not_undone_by_the_next_run(empty):
    first, _ = release(empty, "a"), release(empty, "b")
    assert rollback(empty)[1].id == first.live
    assert release(empty, "b").live == first.live
    assert rollback(empty)[1] is None
    assert statuses(empty) == ["rolled_back", "rolled_back"]
    with pytest.raises(UserError, match="nothing to roll back"):
        rollback(empty)


def test_a_rollback_passes_over_a_damaged_bundle(empty):
    first, second, _ = (release(empty, content) for content in "abc")
    (empty.releases / second.live / "rewriter/model").unlink()
    assert rollback(empty)[1].id == first.live


def test_shadow_keeps_a_candidate_until_the_mode_is_direct(empty):
    set_params(empty, rollout={"mode": "shadow"})
    assert (release(empty, "a").status, statuses(empty)) == ("shadow", ["shadow"])
    set_params(empty, rollout={"mode": "direct"})
    assert release(empty, "a").status == "live"


def test_racing_deploys_leave_one_live_release(empty):
    bundles = []
    for content in "abcd":
        made = candidate(empty, content)
        bundles.append(Bundle.open(made.folder.rename(empty.root / made.id)))
    passed = (Check("", "pass", ""),)
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(lambda bundle: deploy(empty, bundle, Verdict(bundle.id, passed)), bundles * 2)
        )
    assert sorted(statuses(empty)) == ["live", "retired", "retired", "retired"]


def test_a_full_disk_during_a_deploy_leaves_the_old_release_whole(empty, monkeypatch):
    first = release(empty, "a")

    def full(_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        release(empty, "b")
    assert [Bundle.open(folder).id for folder in empty.releases.iterdir()] == [first.live]
    assert release(empty, "b").status == "live"


def test_a_changed_byte_is_noticed(empty):
    bundle = candidate(empty, "a")
    (bundle.rewriter / "model").write_text("b")
    with pytest.raises(UserError, match="rewriter/model is changed"):
        Bundle.open(bundle.folder)


def test_the_migrations_build_the_tables_that_the_code_expects(empty):
    with transaction(empty.database) as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_an_alert_is_retried_until_sent_then_silent_until_it_recurs(empty, webhook):
    set_params(empty, alerts={"urls": [webhook.url]})
    alerts = [Alert("drift:intent", "The traffic changed", "By a lot.")]
    webhook.status = 500
    assert notify(empty, alerts) == {"new": 1, "failed": 1}
    webhook.status = 200
    for current in (alerts, alerts, []):
        notify(empty, current)
    assert [body["title"] for body in webhook.received] == ["sayagain: The traffic changed"]
    notify(empty, alerts)
    assert len(webhook.received) == 2

"""Planted strings, which must turn up nowhere."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pandas as pd
import pyarrow.parquet as pq
import pytest
from sqlalchemy import select

import sayagain
from benchmarks.service import wait_until
from sayagain.errors import UserError
from sayagain.logs.privacy import hashed_id
from sayagain.privacy.forgetting import forget
from sayagain.store import tables
from sayagain.store.database import transaction
from sayagain.workspace import Workspace
from tests.making import HEARD, MEANT, run, set_params, statuses, write_log

PLANTED = "zxqvortigern"
DETAILS = "ann@example.com", "415-555-0123", "4111 1111 1111 1111", "+14155550199"


def holders(workspace, *needles):
    """The files that hold any of these, compressed or not, beside the user's own."""
    found = set()
    for path in (path for path in workspace.root.rglob("*") if path.is_file()):
        if path.is_relative_to(workspace.root / "data") or ".sayagain-env" in path.parts:
            continue
        content = path.read_bytes()
        if content.startswith(b"PAR1"):
            table = pq.ParquetFile(path).read()
            content = str(table.to_pydict()).encode()
        if any(needle.encode() in content for needle in needles):
            found.add(str(path.relative_to(workspace.root)))
    return found


def stored(workspace, table):
    with transaction(workspace.database) as db:
        return db.execute(select(table)).all()


@pytest.fixture(scope="module")
def planted(learned, simulated, tmp_path_factory):
    """Learned from one user's odd word, and from many users' personal details."""
    folder = tmp_path_factory.mktemp("planted") / "w"
    workspace = Workspace(shutil.copytree(learned.root, folder, symlinks=True))
    shutil.copytree(simulated / "logs", folder / "data/logs")
    turns = [
        {"turn_id": f"p{n}", "session_id": "p", "user_id": "pat", "text": f"play {PLANTED} {n % 2}"}
        | {"response": "Playing it.", "intent": "play_song", "fallback": False}
        for n in range(6)
    ]
    for user in range(6):
        for detail in DETAILS[:3]:
            ids = {"session_id": f"{user}{detail[0]}", "user_id": f"u{user}"}
            turns += [
                ids | {"text": f"ad {detail} to the lift", "fallback": True},
                ids | {"text": f"add {detail} to the list", "response": f"I added {detail}."},
            ]
    dated = [turn | {"timestamp": 1773000000 + 9 * n} for n, turn in enumerate(turns)]
    write_log(folder / "data/logs/more.jsonl", dated)
    (folder / "data/pat.csv").write_text(f"turn_id,defect,transcript\np0,1,play {PLANTED} too\n")
    set_params(
        workspace,
        logs={"path": "data/logs"},
        annotations={"path": [str(simulated / "annotations.csv"), "data/pat.csv"]},
        generator={"min_pairs": 10**6},
        serving={"holdout": 0, "deadline_ms": 10_000},
    )
    with sayagain.Rewriter(folder) as rewriter:
        call = {
            "text": f"{HEARD} for {DETAILS[0]}",
            "session_id": DETAILS[3],
            "asr_confidence": 0.4,
        }
        assert rewriter.decide(**call).text == call["text"]
        anonymous = rewriter.decide(f"hello {PLANTED}").decision_id
        own = {"text": f"hello {PLANTED}", "session_id": "q", "user_id": "pat"}
        rewriter.record([call | {"answer": DETAILS[1]}, own | {"decision_id": anonymous}])
    run("sayagain", "learn", cwd=folder)
    return workspace


def test_personal_details_reach_no_file(planted):
    assert holders(planted, *DETAILS) == set()
    assert "artifacts/snapshot/posted.parquet" in holders(planted, "MaskedEmail")
    learned_from = holders(planted, "Masked", "maskedemail", "maskedphone", "maskedcard")
    assert not [name for name in learned_from if "rewriter" in name or "personal" in name]


def test_a_forgotten_user_is_in_no_file_and_stays_out(planted, tmp_path):
    assert "Found no turn of theirs" in run("sayagain", "forget", "nobody", cwd=planted.root)
    places = {name.split("/")[0] for name in holders(planted, PLANTED)}
    assert places >= {".cache", ".dvc", "artifacts", "state"} and statuses(planted)[0] == "live"
    assert any(name.startswith("state/releases") for name in holders(planted, PLANTED))

    with sayagain.Rewriter(planted.root) as rewriter:
        printed = run("sayagain", "forget", "pat", cwd=planted.root)
        rewriter.decide(PLANTED, user_id="pat")
        rewriter.record([{"text": PLANTED, "session_id": "r", "user_id": "pat"}])
        wait_until(lambda: rewriter.decide(HEARD, asr_confidence=0.4).text == MEANT)
    assert "Erased 7 turns" in printed and "data/logs" in printed and "DVC remote" in printed
    assert holders(planted, PLANTED) == set()
    assert statuses(planted) == ["live", "erased", "erased"]
    assert planted.metrics("ingest")["skipped"] == {"the user was erased": 6}

    assert "No release is live" in run("sayagain", "rollback", cwd=planted.root)
    out = tmp_path / "rewrites.csv"
    run("sayagain", "rewrite", "data/logs/more.jsonl", "--out", out, cwd=planted.root)
    assert len(pd.read_csv(out)) == 36


def test_forgetting_takes_no_other_users_rows(any_database, released):
    workspace = released(logs={"path": "data/log.jsonl"})
    (workspace.root / ".dvc").mkdir()
    (workspace.root / ".dvc/config").write_text("[core]\nno_scm = true\n")
    # One user's session has the other's id.
    turns = [{"text": "hi", "user_id": user, "session_id": 3 - user} for user in (1, 2)]
    write_log(workspace.root / "data/log.jsonl", turns)
    with sayagain.Rewriter(workspace.root) as rewriter:
        rewriter.record(
            [turn | {"decision_id": rewriter.decide(**turn).decision_id} for turn in turns]
        )
    assert forget(workspace, ["1"], anyway=False).turns == 2
    for table in (tables.decisions, tables.posted_turns):
        assert [row.speaker for row in stored(workspace, table)] == [
            hashed_id(workspace.key(), "2")
        ]


def test_forgetting_waits_for_a_stage_that_is_running(workspace):
    stage = {"pid": os.getppid(), "cmd": "dvc repro"}
    (workspace.root / ".dvc/tmp/rwlock").write_text(
        json.dumps({"write": {str(workspace.turns): stage}})
    )
    with pytest.raises(UserError, match="is running"):
        forget(workspace, ["user-1"], anyway=False)
    assert statuses(workspace) == ["live"]


def test_what_is_past_the_retention_period_leaves_the_tables_the_database_and_the_cache(workspace):
    with sayagain.Rewriter(workspace.root) as rewriter:
        for days in (1, 5):
            rewriter.decide(f"{days} days", timestamp=datetime.now(UTC) - timedelta(days))
    oldest = (workspace.turns / "day=2026-03-02/part.parquet").read_bytes()

    def is_cached():
        objects = (path for path in workspace.root.glob(".dvc/cache/files/md5/*/*"))
        return any(
            path.stat().st_size == len(oldest) and path.read_bytes() == oldest for path in objects
        )

    set_params(workspace, privacy={"retention_days": 3})
    assert is_cached()
    run("dvc", "repro", "-s", "snapshot", "ingest", "validate", cwd=workspace.root)
    run("dvc", "repro", "-s", "snapshot", cwd=workspace.root)
    assert len(list(workspace.turns.iterdir())) <= 4 and not is_cached()
    assert [row.original for row in stored(workspace, tables.decisions)] == ["1 days"]

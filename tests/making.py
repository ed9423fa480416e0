"""Small logs and tables for tests."""

import json
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from sayagain.logs.ingest import ingest
from sayagain.logs.rules import find_rejects, split_rejects
from sayagain.logs.tables import connect, frame
from sayagain.release.deployment import deploy
from sayagain.schema import Check, Verdict
from sayagain.settings import load_settings

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def write_log(path, turns):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    return path


def load_log(db, path, key="key", **settings):
    """Creates `turns`. Returns the counts, and the reasons for the records that were not kept."""
    intake = ingest(db, str(path), key, load_settings().logs.model_copy(update=settings))
    find_rejects(db)
    return intake, split_rejects(db)


def read_log(path, key="key", **settings):
    """The kept turns in order, the counts, and the reasons for the rest."""
    with connect() as db:
        intake, reasons = load_log(db, path, key, **settings)
        return frame(db, "FROM turns ORDER BY session_id, position"), intake, reasons


def conversation(tmp_path, *turns):
    """One session of texts or partial turns, ten seconds apart."""
    rows = [
        {"turn_id": f"t{n}", "session_id": "s", "timestamp": 1_700_000_000 + 10 * n}
        | ({"text": turn} if isinstance(turn, str) else turn)
        for n, turn in enumerate(turns)
    ]
    return read_log(write_log(tmp_path / "conversation.jsonl", rows))[0]


def run(program, *arguments, cwd=None, fails=False, env=None):
    """Run a command of this environment, and return all that it printed."""
    done = subprocess.run(
        [BIN / program, *map(str, arguments)],
        cwd=cwd,
        env=env,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert bool(done.returncode) == fails, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def set_params(workspace, **sections):
    params = YAML().load(workspace.params)
    for name, values in sections.items():
        if isinstance(values, dict):
            params[name].update(values)
        else:
            params[name] = values
    YAML().dump(params, workspace.params)
    vars(workspace).pop("settings", None)


def release_bundle(workspace, bundle, outcome="pass"):
    return deploy(
        workspace, bundle, Verdict(bundle.id, (Check("", outcome, ""),)), daily_turns=5000
    )

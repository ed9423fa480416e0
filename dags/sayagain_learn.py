"""The stages of dvc.yaml as a daily Airflow DAG.

It imports nothing of sayagain. Every task calls DVC in the workspace's own environment, so DVC
still decides which stages have work to do.
"""

import os
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePosixPath
from typing import Any

import yaml
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

WORKSPACE = Path(os.environ.get("SAYAGAIN_WORKSPACE") or Path(__file__).resolve().parents[1])
PATH = "$PWD/.sayagain-env/bin:$PWD/.venv/bin:$PATH"
DOC = f"""
Ingests and validates the logs, retrains what they affect, and releases the result if it passes the
gate. A task whose inputs have not changed finishes at once. Hold and fail are verdicts, so the run
still succeeds: the `report` task's log has the findings.

Settings are in `{WORKSPACE / "params.yaml"}`, and the report is
`{WORKSPACE / "reports" / "report.html"}`.
"""


def outputs(stage: dict[str, Any]) -> list[str]:
    """An output is a path, or a mapping from a path to its options."""
    listed = [entry for kind in ("outs", "metrics", "plots") for entry in stage.get(kind, [])]
    return [entry if isinstance(entry, str) else next(iter(entry)) for entry in listed]


def feeds(earlier: dict[str, Any], later: dict[str, Any]) -> bool:
    needed = [PurePosixPath(path) for path in later.get("deps", [])]
    return any(path.is_relative_to(made) for path in needed for made in outputs(earlier))


def ancestors(name: str, parents: dict[str, set[str]]) -> set[str]:
    return parents[name].union(*(ancestors(parent, parents) for parent in parents[name]))


def reproduce(task_id: str, target: str, description: str | None) -> BashOperator:
    return BashOperator(
        task_id=task_id,
        bash_command=f'PATH="{PATH}" exec dvc --wait-for-lock repro -s {shlex.quote(target)}',
        cwd=str(WORKSPACE),
        doc_md=description,
        do_xcom_push=False,
    )


with DAG(
    "sayagain_learn",
    description="Learn from the assistant's logs",
    doc_md=DOC,
    schedule="@daily",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    is_paused_upon_creation=False,
    # DVC refuses to run one stage twice at the same time.
    max_active_runs=1,
    default_args={"execution_timeout": timedelta(hours=12)},
    tags=["sayagain"],
):
    stages = yaml.safe_load((WORKSPACE / "dvc.yaml").read_text())["stages"]
    parents = {
        name: {other for other in stages if feeds(stages[other], stage)}
        for name, stage in stages.items()
    }
    data = reproduce("data", "data.dvc", "Records the hash of data/.")
    tasks = {name: reproduce(name, name, stage.get("desc")) for name, stage in stages.items()}
    for name, task in tasks.items():
        # An edge that a longer path implies would only clutter the graph view.
        implied = set().union(*(ancestors(parent, parents) for parent in parents[name]))
        task.set_upstream([tasks[parent] for parent in sorted(parents[name] - implied)] or data)

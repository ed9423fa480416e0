"""sayagain learn."""

import os
import subprocess
import sys
from pathlib import Path

from sayagain.errors import UserError
from sayagain.logs.annotations import read_annotations
from sayagain.logs.catalog import read_catalog
from sayagain.logs.sources import find_sources
from sayagain.reports.findings import Run
from sayagain.workspace.create import prepare_workspace


def learn_from(logs: str, annotations: Path | None, catalog: Path | None, folder: Path) -> None:
    # A mistyped path must not become the workspace's setting.
    read_annotations(annotations)
    read_catalog(catalog)
    if "://" not in logs:
        with find_sources(logs, [annotations, catalog]):
            pass
    workspace = prepare_workspace(folder, logs, annotations, catalog)
    command = [sys.executable, "-m", "dvc", "--wait-for-lock", "repro"]
    if subprocess.run(command, cwd=workspace.root, env=own_environment()).returncode:
        raise UserError("the run stopped at the error above. Run the same command to resume.")
    print(f"\n{Run.load(workspace).summary(workspace)}")


def own_environment() -> dict[str, str]:
    """Ours, with this Python's commands first on the path, as if its environment were active."""
    path = [str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]
    return os.environ | {"PATH": os.pathsep.join(path)}

"""Seals the trained models into the candidate."""

from sayagain.bundle import Bundle
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def bundle(workspace: Workspace) -> Result:
    return Result(f"candidate {Bundle.seal(workspace).id}")


if __name__ == "__main__":
    run_stage("bundle", bundle)

"""Releases the candidate if it passed."""

import json
from dataclasses import asdict

from sayagain.bundle import Bundle
from sayagain.release.rollout import deploy, publish_personal_indexes
from sayagain.schema import Verdict
from sayagain.workspace import Workspace, write_json
from sayagain.workspace.stage import Result, run_stage


def deploy_candidate(workspace: Workspace) -> Result:
    verdict = Verdict.from_dict(json.loads(workspace.verdict.read_text()))
    deployment = deploy(workspace, Bundle.open(workspace.candidate), verdict)
    # There is one set of personal indexes, and a release in shadow must change nothing.
    if deployment.status == "live" or (deployment.status == "shadow" and not deployment.live):
        publish_personal_indexes(workspace)
    write_json(workspace.deployment, asdict(deployment))
    return Result(deployment.describe())


if __name__ == "__main__":
    run_stage("deploy", deploy_candidate)

"""What a run found, in a few sentences of figures."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from sayagain.release.rollout import Deployment
from sayagain.schema import Alert, Verdict
from sayagain.workspace import Workspace

STAGES = (
    "ingest",
    "validate",
    "choose_interpreter",
    "label",
    "train_attributor",
    "attribute",
    "mine",
    "train_generator",
    "arbiter",
    "monitor",
)


@dataclass(frozen=True)
class Run:
    metrics: dict[str, dict[str, Any]]
    alerts: list[Alert]
    verdict: Verdict
    deployment: Deployment

    @classmethod
    def load(cls, workspace: Workspace) -> Self:
        return cls(
            {stage: workspace.metrics(stage) for stage in STAGES},
            [Alert(**alert) for alert in json.loads(workspace.alerts.read_text())],
            Verdict.from_dict(json.loads(workspace.verdict.read_text())),
            Deployment(**json.loads(workspace.deployment.read_text())),
        )

    def findings(self) -> list[str]:
        alerts = (f"Alert: {alert.title}." for alert in self.alerts)
        return [*self._logs(), *self._defects(), *self._rewrites(), *alerts, *self._release()]

    def summary(self, workspace: Workspace) -> str:
        findings = (f"  {finding}" for finding in self.findings())
        return "\n".join(["Findings", *findings, f"Report: {workspace.report}"])

    def _logs(self) -> Iterator[str]:
        ingest, validate = self.metrics["ingest"], self.metrics["validate"]
        if validate["simulated"]:
            yield "These logs are simulated, and so is every figure below."
        yield (
            f"Read {ingest['records']:,} records: {validate['turns']:,} turns kept, "
            f"{ingest['duplicates']:,} duplicates, {sum(validate['quarantined'].values()):,} "
            "quarantined."
        )
        if others := ingest["other_files"]:
            yield f"Files passed over, by their name's ending: {others:,}."
        if unmatched := validate["annotations"]["unmatched"]:
            yield f"Annotations that match no turn, and were not used: {unmatched:,}."
        if unheard := self.metrics["train_attributor"]["clips_not_heard"]:
            yield f"Audio clips of annotated turns that were not heard: {unheard:,}."

    def _defects(self) -> Iterator[str]:
        label, quality = self.metrics["label"], self.metrics["monitor"]["interpreter"]
        measured = (
            "too few annotations to check that"
            if quality["healthy"] is None
            else f"AUC {quality['auc']:.3f} on {quality['annotations']:,} held-out annotations"
        )
        yield f"About {label['defect_rate']:.1%} of turns failed ({measured})."
        if not (choice := self.metrics["choose_interpreter"])["replaced"]:
            yield (
                f"Kept the earlier interpreter: its Brier score is {choice['current']:.4f}, and "
                f"the retrained one's {choice['retrained']:.4f} (see interpreter.replace)."
            )
        if label["defects"]:
            causes = sorted(self.metrics["attribute"]["causes"].items(), key=lambda c: -c[1])
            least = label["defects"] / 50
            shares = [f"{cause} {n / label['defects']:.0%}" for cause, n in causes if n >= least]
            yield f"Main causes: {', '.join(shares)}."

    def _rewrites(self) -> Iterator[str]:
        generator, arbiter = self.metrics["train_generator"], self.metrics["arbiter"]
        mined = f"Found {self.metrics['mine']['pairs']:,} rephrases"
        if generator["steps"]:
            yield f"{mined}, and fine-tuned the generator on {generator['pairs']:,} distinct pairs."
        else:
            yield (
                f"{mined}. The generator was not trained: it needs {generator['min_pairs']:,} "
                f"distinct pairs that lead to a proven request, and has {generator['pairs']:,}."
            )
        if (mine := self.metrics["mine"])["rescues"] or mine["withdrawn"]:
            yield (
                f"Served rewrites rescued {mine['rescues']:,} turns. "
                f"Withdrawn, because they kept failing: {mine['withdrawn']:,}."
            )
        if not arbiter["is_english"]:
            yield "Nothing is rewritten: the safety rules know English only."
        elif arbiter["threshold"] is None:
            yield "Nothing is rewritten: no threshold reached the precision in arbiter.precision."
        elif arbiter["threshold_from"] != "transcripts":
            yield "With too few transcripts, the arbiter learned from users' rephrases alone."
        if waiting := arbiter["awaiting_review"]:
            yield f"Rewrites that a safety rule keeps for a person to approve: {waiting:,}."

    def _release(self) -> Iterator[str]:
        outcome = self.verdict.outcome
        telling = [check for check in self.verdict.checks if check.outcome == outcome]
        reasons = [check.reason for check in telling[: 1 if outcome == "pass" else None]]
        yield f"Verdict: {outcome} ({'; '.join(reasons)})."
        yield f"{self.deployment.describe().capitalize()}."

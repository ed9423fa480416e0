"""Whether a retrained interpreter may replace the current one."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sayagain.errors import UserError
from sayagain.interpreter.model import Interpreter
from sayagain.workspace import Workspace

MIN_ANNOTATIONS = 30
CHOICE = "choice.json"


@dataclass(frozen=True)
class Comparison:
    """Brier scores on the annotations that neither trained on. Lower is better."""

    annotations: int
    current: float
    retrained: float


def current_interpreter(workspace: Workspace) -> Path:
    """Its copy in state/, which no running stage deletes."""
    if not (record := workspace.current_interpreter / CHOICE).exists():
        raise UserError(f"nothing has been trained in {workspace.root} yet. Run sayagain learn.")
    return workspace.current_interpreter / json.loads(record.read_text())["current"]


def compare(current: Interpreter, retrained: Interpreter, turns: pd.DataFrame) -> Comparison | None:
    """None if too few annotations can tell. `turns` are whole annotated sessions.

    Each turn is judged by one member of each model: one that never saw its annotation.
    """
    if (turns.weight > 0).sum() < MIN_ANNOTATIONS:
        return None
    readings = [model.read(turns, alone=True) for model in (current, retrained)]
    fair = (turns.weight > 0).to_numpy() & readings[0].held_out & readings[1].held_out
    if fair.sum() < MIN_ANNOTATIONS:
        return None
    truth, weights = turns.defect[fair].astype(float), turns.weight[fair]
    old, new = (np.average((r.probability[fair] - truth) ** 2, weights=weights) for r in readings)
    return Comparison(int(fair.sum()), round(float(old), 5), round(float(new), 5))

"""Gives every turn its probability of being a defect."""

import pandas as pd

from sayagain.interpreter.model import Interpreter
from sayagain.logs.tables import connect, records, session_batches, write_batches_by_day
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def label(workspace: Workspace) -> Result:
    interpreter = Interpreter(workspace.interpreter, workspace.vector_cache)

    def label_batch(turns: pd.DataFrame) -> pd.DataFrame:
        labels = interpreter.read(turns).labels(workspace.settings.interpreter.threshold)
        return labels.assign(day=turns.day)

    with connect(turns=workspace.turns) as db:
        batches = session_batches(db, "FROM turns")
        write_batches_by_day(map(label_batch, batches), workspace.labels)

    rate = "round(avg(defect_probability), 4) AS defect_rate"
    with connect(labels=workspace.labels) as db:
        (total,) = records(
            db, f"SELECT count(*) turns, countif(defect)::INT defects, {rate} FROM labels"
        )
        daily = records(db, f"SELECT day, {rate} FROM labels GROUP BY day ORDER BY day")
    return Result(
        f"{total['defects']:,} of {total['turns']:,} turns look like defects",
        metrics=total,
        plots={"defect_rate": daily},
    )


if __name__ == "__main__":
    run_stage("label", label)

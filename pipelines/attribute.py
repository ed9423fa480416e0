"""Gives every defect a cause, and exports the defects of each component."""

import pandas as pd

from sayagain.attribution.exports import write_exports
from sayagain.attribution.model import find_causes
from sayagain.interpreter.labels import LABELLED_TURNS
from sayagain.logs.tables import connect, session_batches, write_batches_by_day
from sayagain.schema import CAUSES
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def attribute(workspace: Workspace) -> Result:
    logs = workspace.locate(workspace.settings.logs.path)

    def attribute_batch(labelled: pd.DataFrame) -> pd.DataFrame:
        causes = find_causes(workspace.attributor, labelled, logs)
        return labelled[["turn_id", "day"]].join(causes, how="inner")

    with connect(turns=workspace.turns, labels=workspace.labels) as db:
        batches = session_batches(db, LABELLED_TURNS)
        write_batches_by_day(map(attribute_batch, batches), workspace.causes)

    with connect(
        turns=workspace.turns,
        causes=workspace.causes,
        annotations=workspace.annotations,
        pairs=workspace.pairs,
    ) as db:
        exports = write_exports(db, workspace.exports, workspace.settings.mining.min_users)
        found = dict(db.sql("SELECT cause, count(*) FROM causes GROUP BY cause").fetchall())
    causes = {cause: found.get(cause, 0) for cause in CAUSES}
    return Result(
        ", ".join(f"{cause} {count:,}" for cause, count in causes.items() if count) or "no defects",
        metrics={"causes": causes, "exports": exports},
    )


if __name__ == "__main__":
    run_stage("attribute", attribute)

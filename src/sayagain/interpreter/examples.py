"""The turns that an interpreter learns from and is compared on."""

import pandas as pd

from sayagain.logs.tables import connect, frame
from sayagain.workspace import Workspace


def load_examples(workspace: Workspace, unannotated_turns: int) -> pd.DataFrame:
    """Every annotated session, and a stable sample of the others, with `defect` and `weight`."""
    with connect(turns=workspace.turns, annotations=workspace.annotations) as db:
        return frame(
            db,
            """WITH sampled AS (
                   SELECT turn_id FROM turns ANTI JOIN annotations USING (session_id)
                   ORDER BY md5_number_upper(session_id), position LIMIT $budget)
               SELECT turns.*, defect, coalesce(weight, 0) AS weight
               FROM turns LEFT JOIN annotations USING (turn_id)
               WHERE turns.session_id IN (SELECT session_id FROM annotations)
                  OR turn_id IN (FROM sampled)
               ORDER BY turns.session_id, position""",
            budget=unannotated_turns,
        )

"""The turns that an interpreter learns from and is compared on."""

import pandas as pd

from sayagain.interpreter.model import WITH_ANNOTATED_FOLD
from sayagain.logs.tables import connect, frame
from sayagain.schema import NO_FOLD
from sayagain.workspace import Workspace


def load_examples(workspace: Workspace, unannotated_turns: int) -> pd.DataFrame:
    """Every annotated session, and a stable sample of the others, with `defect` and `weight`."""
    with connect(turns=workspace.turns, annotations=workspace.annotations) as db:
        return frame(
            db,
            f"""WITH marked AS ({WITH_ANNOTATED_FOLD}), sampled AS (
                    SELECT turn_id FROM marked WHERE annotated_fold = {NO_FOLD}
                    ORDER BY md5_number_upper(session_id), position LIMIT $budget)
                SELECT marked.*, defect, coalesce(weight, 0) AS weight
                FROM marked LEFT JOIN annotations USING (turn_id)
                WHERE annotated_fold != {NO_FOLD} OR turn_id IN (FROM sampled)
                ORDER BY marked.session_id, position""",
            budget=unannotated_turns,
        )

"""Quarantines bad records, and matches the annotations with the turns that remain."""

from sayagain.logs.annotations import MATCHED
from sayagain.logs.coverage import describe_turns
from sayagain.logs.expectations import find_rejects_with_suite
from sayagain.logs.rules import split_rejects, stop_if_too_many_rejects
from sayagain.logs.tables import connect, records, write_by_day, write_table
from sayagain.workspace import Workspace, write_json
from sayagain.workspace.stage import Result, run_stage


def validate(workspace: Workspace) -> Result:
    with connect(ingested=workspace.ingested, given_annotations=workspace.given_annotations) as db:
        write_json(workspace.validation, find_rejects_with_suite(db))
        reasons = split_rejects(db)
        write_table(db, "FROM quarantine ORDER BY file, place", workspace.quarantine)
        stop_if_too_many_rejects(
            db,
            workspace.settings.validation.max_bad_share,
            f"They are in {workspace.quarantine}. Mend the export, or raise "
            "validation.max_bad_share in params.yaml. No release has changed.",
        )
        write_by_day(db, "FROM turns", workspace.turns, order="session_id, position")
        write_table(db, MATCHED, workspace.annotations)
        found = describe_turns(db)
        (annotations,) = records(
            db,
            """SELECT count(*) FILTER (defect IS NOT NULL AND day IS NOT NULL) AS matched,
                      count(*) FILTER (defect IS NOT NULL AND day IS NULL) AS unmatched,
                      count(*) FILTER (defect IS NULL) AS unfilled,
                      count(*) FILTER (overrules) AS overruled
               FROM given_annotations LEFT JOIN turns USING (turn_id)""",
        )
    return Result(
        f"{found['turns']:,} turns kept, {sum(reasons.values()):,} quarantined; "
        f"{annotations['matched']:,} annotations match a turn",
        metrics={**found, "quarantined": reasons, "annotations": annotations},
    )


if __name__ == "__main__":
    run_stage("validate", validate)

"""Logs and posted turns to day-partitioned Parquet."""

import pyarrow.parquet as pq

from sayagain.logs.ingest import ingest
from sayagain.logs.tables import connect, write_by_day
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def ingest_logs(workspace: Workspace) -> Result:
    settings = workspace.settings.logs
    location = workspace.locate(settings.path)
    batches = pq.ParquetFile(workspace.posted).iter_batches()
    posted = (record for batch in batches for record in batch["record"].to_pylist())
    with connect() as db:
        decisions = pq.read_table(workspace.decisions)
        key, sheets = workspace.key(), workspace.sheets
        intake = ingest(db, location, key, settings, sheets, posted, lambda _: decisions)
        write_by_day(db, "FROM ingested", workspace.ingested, order="file, place")
    return Result(
        f"{intake.records:,} records, {intake.duplicates:,} of them duplicates",
        metrics={
            "files": sum(intake.containers.values()),
            "other_files": len(intake.other_files),
            "records": intake.records,
            "duplicates": intake.duplicates,
        },
    )


if __name__ == "__main__":
    run_stage("ingest", ingest_logs)

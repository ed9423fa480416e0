"""Exports the inputs that DVC cannot track: code, the key, sheets, and what was served.

It runs every time and writes the same bytes unless one of them changed.
"""

import hashlib

import pyarrow.parquet as pq

from sayagain.logs.annotations import read_annotations
from sayagain.logs.catalog import read_catalog
from sayagain.store.database import opened
from sayagain.store.decisions import JOINED, all_decisions
from sayagain.store.posted import RECORDS, all_records
from sayagain.workspace import Workspace
from sayagain.workspace.create import check_inputs_are_safe
from sayagain.workspace.fingerprint import fingerprint, stage_modules
from sayagain.workspace.stage import Result, run_stage


def snapshot(workspace: Workspace) -> Result:
    logs = workspace.locate(workspace.settings.logs.path)
    check_inputs_are_safe(workspace, logs, *workspace.sheets)

    workspace.state.mkdir(exist_ok=True)
    workspace.run_began.touch()
    workspace.code.mkdir(parents=True, exist_ok=True)
    for module in stage_modules(workspace.stages):
        (workspace.code / module.removeprefix("sayagain.")).write_text(fingerprint(module))
    workspace.key_fingerprint.write_text(hashlib.sha512(workspace.key().encode()).hexdigest()[:16])
    annotations = read_annotations(*workspace.annotation_sheets)
    pq.write_table(annotations, workspace.given_annotations)
    pq.write_table(read_catalog(workspace.catalog_sheet), workspace.catalog)
    _export_traffic(workspace)
    posted = pq.read_metadata(workspace.posted).num_rows
    return Result(f"{len(annotations):,} annotations, {posted:,} posted turns")


def _export_traffic(workspace: Workspace) -> None:
    with opened(workspace.database) as database, database.shared() as db:
        for path, schema, tables in (
            (workspace.posted, RECORDS, all_records(db)),
            (workspace.decisions, JOINED, all_decisions(db)),
        ):
            with pq.ParquetWriter(path, schema) as writer:
                for table in tables:
                    writer.write_table(table)


if __name__ == "__main__":
    run_stage("snapshot", snapshot)

"""sayagain inspect."""

import json
import secrets

from sayagain.logs.coverage import WITHOUT, describe_turns
from sayagain.logs.ingest import ingest
from sayagain.logs.rules import find_rejects, split_rejects
from sayagain.logs.tables import connect
from sayagain.settings import load_settings


def inspect_logs(logs: str, as_json: bool) -> None:
    with connect() as db:
        intake = ingest(db, logs, secrets.token_hex(), load_settings().logs)
        find_rejects(db)
        skipped = split_rejects(db)
        found = describe_turns(db)
    signals = found.pop("signals")
    summary = {
        "format": "turns",
        "files": intake.containers,
        "other_files": intake.other_files,
        "records": intake.records,
        **found,
        "duplicates": intake.duplicates,
        "skipped": skipped,
        "signals": {name: round(share, 4) for name, share in signals.items() if share},
    }
    if as_json:
        print(json.dumps(summary))
        return

    files = ", ".join(f"{count:,} {kind}" for kind, count in intake.containers.items())
    print(f"format      turns ({files}){', simulated' if found['simulated'] else ''}")
    for name in ("records", "turns", "sessions", "users", "duplicates"):
        print(f"{name:<12}{summary[name]:,}")
    print(f"skipped     {sum(skipped.values()):,}")
    for reason, count in skipped.items():
        print(f"  {count:,} where {reason}")
    if intake.other_files:
        print(f"not logs    {len(intake.other_files):,} files, such as {intake.other_files[0]}")
    print("signals")
    for name, share in signals.items():
        print(f"  {name:<19}" + (f"{share:.0%}" if share else f"missing: {WITHOUT[name]}"))

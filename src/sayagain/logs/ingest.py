"""From log files to the table `ingested`: typed, deduplicated, in sessions, with hashed users."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
from tqdm import tqdm

from sayagain.errors import UserError
from sayagain.logs.fields import typed_records
from sayagain.logs.readers import read_records
from sayagain.logs.served import FindDecisions, join_decisions
from sayagain.logs.sources import find_sources
from sayagain.logs.tables import DAY, Connection, value
from sayagain.schema import FOLDS, TURN_FIELDS
from sayagain.settings import LogSettings

BATCH_RECORDS = 100_000
# In place of a file's name, which never starts with a slash.
POSTED = "/v1/turns"
Row = tuple[str, int, str | None]
_RAW = pa.schema({"file": pa.string(), "place": pa.int64(), "record": pa.string()})

# A posted turn that is in the logs too gives them its decision and answer, whatever its clock said.
# One whose id another turn has gets a derived id, since its sender was told that it is stored.
_MERGE_POSTED = f"""
    CREATE TEMP VIEW posted AS FROM typed WHERE file = '{POSTED}';
    CREATE TEMP TABLE copies AS
    SELECT logged.file, logged.place, posted.place AS number, posted.decision_id, posted.answer
    FROM typed logged JOIN posted USING (turn_id, text)
    WHERE logged.file != '{POSTED}' AND logged.problem IS NULL
      AND logged.session_id IS NOT DISTINCT FROM posted.session_id;
    UPDATE typed SET decision_id = coalesce(copies.decision_id, typed.decision_id),
                     answer = coalesce(copies.answer, typed.answer)
    FROM copies WHERE copies.file = typed.file AND copies.place = typed.place;
    DELETE FROM typed WHERE file = '{POSTED}' AND place IN (SELECT number FROM copies);
    UPDATE typed SET turn_id = NULL WHERE file = '{POSTED}' AND place IN (
        SELECT place FROM (
            FROM typed WHERE turn_id IN (SELECT turn_id FROM posted)
            QUALIFY row_number() OVER (PARTITION BY turn_id ORDER BY file = '{POSTED}', place) > 1)
        WHERE file = '{POSTED}')"""

# Overlapping exports give a dated turn the same id. Nothing says that two undated records are one
# turn, so they are numbered across files and all kept.
_IDENTIFY = f"""
    WITH hashed AS (
        SELECT * REPLACE (
            if(file = '{POSTED}', user_id, left(sha256($key || user_id), 20)) AS user_id) FROM typed
    ), nameless AS (
        SELECT *, concat_ws('|', coalesce(session_id, user_id), timestamp, text) AS content
        FROM hashed WHERE turn_id IS NULL
    )
    SELECT * FROM hashed WHERE turn_id IS NOT NULL
    UNION ALL
    SELECT * EXCLUDE (content) REPLACE (left(md5(content || '|' || row_number() OVER (
        PARTITION BY content, CASE WHEN timestamp IS NOT NULL THEN file END ORDER BY file, place
    )), 20) AS turn_id) FROM nameless"""

# The last copy of a turn wins, since a later export may add a rating. Another turn under the same
# id is no copy: dropping it would lose data unseen.
_DEDUPLICATE = """
    WITH copied AS (SELECT turn_id FROM identified GROUP BY ALL HAVING count(*) > 1),
    last_copies AS (
        SELECT * FROM identified SEMI JOIN copied USING (turn_id)
        QUALIFY row_number() OVER (
            PARTITION BY turn_id, session_id, timestamp, text
            ORDER BY problem IS NOT NULL, file DESC, place DESC) = 1
    )
    SELECT * FROM identified ANTI JOIN copied USING (turn_id)
    UNION ALL
    SELECT * REPLACE (coalesce(problem, CASE
        WHEN row_number() OVER (PARTITION BY turn_id ORDER BY problem IS NOT NULL, file, place) > 1
        THEN 'turn_id already belongs to a different turn' END) AS problem)
    FROM last_copies"""

# A session with any undated turn keeps file order, which is then the only complete order.
_CUT_SESSIONS = f"""
    WITH open AS (
        SELECT *,
            coalesce(timestamp > lag(timestamp) OVER by_user + to_seconds($gap), true) AS opens
        FROM joined
        WHERE session_id IS NULL AND user_id IS NOT NULL AND timestamp IS NOT NULL
        WINDOW by_user AS (PARTITION BY user_id ORDER BY timestamp, file, place)
    ), cut AS (
        SELECT * EXCLUDE (opens) REPLACE (user_id || '@' || strftime(
            max(CASE WHEN opens THEN timestamp END) OVER (PARTITION BY user_id ORDER BY timestamp),
            '%Y%m%dT%H%M%S') AS session_id)
        FROM open
        UNION ALL
        SELECT * FROM joined
        WHERE session_id IS NOT NULL OR user_id IS NULL OR timestamp IS NULL
    ), dated AS (
        SELECT session_id, count(timestamp) = count(*) AS is_dated FROM cut GROUP BY ALL
    )
    SELECT cut.*, {DAY} AS day, (md5_number_lower(session_id) % {FOLDS})::INTEGER AS fold,
           row_number() OVER (
               PARTITION BY session_id ORDER BY CASE WHEN is_dated THEN timestamp END, file, place
           ) - 1 AS position
    FROM cut LEFT JOIN dated USING (session_id)"""


@dataclass(frozen=True)
class Intake:
    """What became of the records. Those that are not duplicates are in `ingested`, good or bad."""

    containers: dict[str, int]
    other_files: list[str]
    records: int
    duplicates: int


def hashed_id(key: str, id: str) -> str:
    """As _IDENTIFY hashes a user id."""
    return hashlib.sha256((key + id).encode()).hexdigest()[:20]


def ingest(
    db: Connection,
    location: str,
    key: str,
    settings: LogSettings,
    exclude: Iterable[Path] = (),
    posted: Iterable[str] = (),
    decisions: FindDecisions | None = None,
) -> Intake:
    """`posted` are the service's records, whose user ids are hashed already."""
    with find_sources(location, exclude) as sources:
        logs = [source for source in sources if source.container]
        rows = ((source.name, *record) for source in logs for record in read_records(source))
        _load(db, chain(rows, _as_rows(posted)), settings.timezone)
    records = value(db, "SELECT count(*) FROM typed")
    if not records:
        raise UserError(f"the logs in {location} are empty. Export at least one turn.")
    _arrange(db, key, settings, decisions)
    return Intake(
        containers=dict(Counter(str(source.container) for source in logs)),
        other_files=[source.name for source in sources if not source.container],
        records=records,
        duplicates=records - value(db, "SELECT count(*) FROM ingested"),
    )


def ingest_posted(
    db: Connection, posted: Iterable[str], settings: LogSettings, decisions: FindDecisions
) -> None:
    _load(db, _as_rows(posted), settings.timezone)
    _arrange(db, "", settings, decisions)


def _as_rows(posted: Iterable[str]) -> Iterator[Row]:
    return ((POSTED, number, record) for number, record in enumerate(posted, 1))


def _load(db: Connection, rows: Iterator[Row], timezone: str) -> None:
    fields = ", ".join(f"{name} {kind}" for name, kind in TURN_FIELDS.items())
    db.execute(f"CREATE TABLE typed (file VARCHAR, place BIGINT, {fields}, problem VARCHAR)")
    db.execute("SET TimeZone = ?", [timezone])
    with tqdm(desc="Reading", unit=" records", leave=False, disable=None, delay=1) as progress:
        while batch := list(islice(rows, BATCH_RECORDS)):
            db.register("raw_records", pa.table(list(zip(*batch, strict=True)), schema=_RAW))
            db.execute(f"INSERT INTO typed {typed_records('raw_records')}")
            progress.update(len(batch))
    db.execute("SET TimeZone = 'UTC'")


def _arrange(db: Connection, key: str, settings: LogSettings, find: FindDecisions | None) -> None:
    if value(db, f"SELECT count(*) FROM typed WHERE file = '{POSTED}'"):
        db.execute(_MERGE_POSTED)
    db.execute(f"CREATE TABLE identified AS {_IDENTIFY}", {"key": key})
    db.execute(f"DROP TABLE typed; CREATE TABLE distinct_turns AS {_DEDUPLICATE}")
    db.execute("DROP TABLE identified")
    db.execute(f"CREATE VIEW joined AS {join_decisions(db, 'distinct_turns', find)}")
    gap = settings.session_gap_minutes * 60
    db.execute(f"CREATE TABLE ingested AS {_CUT_SESSIONS}", {"gap": gap})
    db.execute("DROP VIEW joined; DROP TABLE distinct_turns")

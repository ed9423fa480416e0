"""From log files to the table `ingested`: typed, masked, deduplicated and in sessions."""

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from sayagain.errors import UserError
from sayagain.logs.assembly import assemble
from sayagain.logs.cache import open_cache
from sayagain.logs.erasure import remove_dropped
from sayagain.logs.fields import INTERRUPTS, PART
from sayagain.logs.loading import POSTED, Loader
from sayagain.logs.mapping import check_settings
from sayagain.logs.platforms.platform import COPY
from sayagain.logs.readers import EMPTY
from sayagain.logs.served import FindDecisions, join_decisions
from sayagain.logs.sources import find_sources, no_logs_in, shown
from sayagain.logs.tables import DAY, Connection, value
from sayagain.schema import FOLDS, TURN_FIELDS
from sayagain.settings import LogSettings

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
    WITH whole AS (
        SELECT * EXCLUDE ({PART}, {INTERRUPTS}, is_stub) FROM typed
    ), nameless AS (
        SELECT *, concat_ws('|', coalesce(session_id, user_id), timestamp, text) AS content
        FROM whole WHERE turn_id IS NULL
    )
    SELECT * FROM whole WHERE turn_id IS NOT NULL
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
        SELECT * REPLACE (coalesce(opens, false)
            OR coalesce(timestamp > lag(timestamp) OVER by_user + to_seconds($gap), true) AS opens)
        FROM joined
        WHERE session_id IS NULL AND user_id IS NOT NULL AND timestamp IS NOT NULL
        WINDOW by_user AS (PARTITION BY user_id ORDER BY timestamp, file, place)
    ), cut AS (
        SELECT * EXCLUDE (opens) REPLACE (user_id || '@' || strftime(
            max(CASE WHEN opens THEN timestamp END) OVER (PARTITION BY user_id ORDER BY timestamp),
            '%Y%m%dT%H%M%S') AS session_id)
        FROM open
        UNION ALL
        SELECT * EXCLUDE (opens) FROM joined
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
    """What became of the records. All but duplicates and skipped ones are in `ingested`."""

    containers: dict[str, int]
    other_files: list[str]
    records: int
    duplicates: int
    skipped: dict[str, int]
    """By reason, the commonest first."""
    formats: dict[str, int]
    unmapped: list[str]
    """The fields whose path in the mapping led nowhere in any record."""
    cached_files: int


def ingest(
    db: Connection,
    location: str,
    key: str,
    settings: LogSettings,
    exclude: Iterable[Path] = (),
    posted: Iterable[str] = (),
    decisions: FindDecisions | None = None,
    *,
    cache: Path | None = None,
    erased: Collection[str] = (),
    retention_days: int | None = None,
) -> Intake:
    """`posted` are the service's records, whose user ids are hashed already.

    `erased` holds the `hashed_id` of users, or of sessions that have none. Their records, and those
    more than `retention_days` older than the newest, are left out of the table and of the `cache`.
    """
    check_settings(settings)
    loader = Loader(db, key, settings)
    loader.add_posted(posted)
    with find_sources(location, exclude) as sources:
        possible = [source for source in sources if source.possible_container]
        with open_cache(cache, possible, key, settings) if cache else nullcontext() as opened:
            loader.add_files(possible, opened, erased, retention_days)
    logs = {file: reading for file, reading in sorted(loader.readings.items()) if reading.format}
    if not logs:
        raise no_logs_in(location)
    skipped = sum((Counter(reading.skipped) for reading in logs.values()), Counter[str]())
    records = value(db, "SELECT count(*) FROM typed") + skipped.total()
    if not records:
        raise UserError(f"the logs in {shown(location)} are empty. Export at least one turn.")
    del skipped[COPY]
    skipped.update(remove_dropped(db))
    skipped.update(assemble(db))
    _arrange(db, settings, decisions)
    mapped = {field for reading in logs.values() for field in reading.mapped}
    return Intake(
        containers=dict(Counter(str(s.possible_container) for s in sources if s.name in logs)),
        other_files=[source.name for source in sources if source.name not in logs],
        records=records,
        duplicates=records - skipped.total() - value(db, "SELECT count(*) FROM ingested"),
        skipped=dict(sorted(skipped.items(), key=lambda item: (-item[1], item[0]))),
        formats=dict(Counter(str(r.format) for r in logs.values() if r.format != EMPTY)),
        unmapped=sorted((settings.mapping.keys() & TURN_FIELDS) - mapped),
        cached_files=len(loader.reused & logs.keys()),
    )


def ingest_posted(
    db: Connection,
    posted: Iterable[str],
    settings: LogSettings,
    decisions: FindDecisions,
) -> None:
    """The service has hashed their ids, so this needs no key."""
    Loader(db, "", settings).add_posted(posted)
    _arrange(db, settings, decisions)


def _arrange(db: Connection, settings: LogSettings, find: FindDecisions | None) -> None:
    if value(db, f"SELECT count(*) FROM typed WHERE file = '{POSTED}'"):
        db.execute(_MERGE_POSTED)
    db.execute(f"CREATE TABLE identified AS {_IDENTIFY}")
    db.execute(f"DROP TABLE typed; CREATE TABLE distinct_turns AS {_DEDUPLICATE}")
    db.execute("DROP TABLE identified")
    db.execute(f"CREATE VIEW joined AS {join_decisions(db, 'distinct_turns', find)}")
    gap = settings.session_gap_minutes * 60
    db.execute(f"CREATE TABLE ingested AS {_CUT_SESSIONS}", {"gap": gap})
    db.execute("DROP VIEW joined; DROP TABLE distinct_turns")

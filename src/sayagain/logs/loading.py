"""Fills the table `typed` with every record: typed, masked, and with its user hashed."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

import pyarrow as pa
from tqdm import tqdm

from sayagain.logs.cache import Cache
from sayagain.logs.erasure import find_dropped
from sayagain.logs.fields import FIELDS, typed_records
from sayagain.logs.privacy import hashed_in_sql, protect
from sayagain.logs.readers import Reading, Rows, read_records
from sayagain.logs.sources import Source
from sayagain.logs.tables import Connection, value
from sayagain.settings import LogSettings

BATCH_RECORDS = 100_000
# In place of a file's name, which never starts with a slash.
POSTED = "/v1/turns"
_RAW = pa.schema({"file": pa.string(), "place": pa.int64(), "record": pa.string()})

_ENTRY = """
    FROM typed WHERE file = $file AND place NOT IN (SELECT place FROM dropped WHERE file = $file)
    UNION ALL BY NAME
    SELECT * EXCLUDE (reason) REPLACE (true AS is_stub) FROM dropped WHERE file = $file"""


class Loader:
    def __init__(self, db: Connection, key: str, settings: LogSettings) -> None:
        self._db, self._key, self._settings = db, key, settings
        self.readings: dict[str, Reading] = {}
        self.reused: set[str] = set()
        """The files whose records came from the cache."""
        fields = ", ".join(f"{name} {kind}" for name, kind in FIELDS.items())
        db.execute(f"""CREATE TABLE typed (file VARCHAR, place BIGINT, {fields}, problem VARCHAR,
                                           is_stub BOOLEAN, opens BOOLEAN)""")

    def add_posted(self, posted: Iterable[str]) -> None:
        """The service has hashed their users, and held their ratings to the format's own scale."""
        self._insert([(POSTED, enumerate(posted, 1))], rating_scale=None)

    def add_files(
        self, sources: list[Source], cache: Cache | None, erased: Collection[str], days: int | None
    ) -> None:
        """Also creates `dropped`, which covers the turns that were posted before."""
        self._read([source for source in sources if not self._reuse(source, cache)])
        find_dropped(self._db, self._key, erased, days)
        if cache is None:
            return
        # A stub may be wanted again: the retention period grew, or the newest file was removed.
        while wanted := self._files("typed ANTI JOIN dropped USING (file, place) WHERE is_stub"):
            self._db.execute("DELETE FROM typed WHERE file IN ?", [sorted(wanted)])
            self.reused -= wanted
            self._read([source for source in sources if source.name in wanted])
            find_dropped(self._db, self._key, erased, days)
        holding_words = self._files("dropped WHERE is_stub IS NULL")
        for file, reading in self.readings.items():
            if file not in self.reused or file in holding_words:
                rows = self._db.sql(_ENTRY, params={"file": file}).to_arrow_table()
                cache.write(file, rows, reading)

    def _files(self, rows: str) -> set[str]:
        return {file for (file,) in self._db.sql(f"SELECT DISTINCT file FROM {rows}").fetchall()}

    def _reuse(self, source: Source, cache: Cache | None) -> bool:
        if found := cache and cache.read(source.name):
            rows, self.readings[source.name] = found
            self._db.from_arrow(rows).insert_into("typed")
            self.reused.add(source.name)
        return bool(found)

    def _read(self, sources: list[Source]) -> None:
        self.readings |= {source.name: Reading() for source in sources}
        files = ((s.name, read_records(s, self._settings, self.readings[s.name])) for s in sources)
        self._insert(files, self._settings.rating_scale)

    def _insert(self, files: Iterable[tuple[str, Rows]], rating_scale: list[float] | None) -> None:
        db, names = self._db, [name.lower() for name in self._settings.fallback_names]
        fallback = "CASE WHEN lower(intent) IN $names THEN true ELSE "
        fallback += "coalesce(fallback, if(intent IS NOT NULL, false, NULL)) END"
        query = f"""
            INSERT INTO typed BY NAME SELECT * REPLACE (
                if(file = '{POSTED}', user_id, {hashed_in_sql("user_id")}) AS user_id,
                {fallback if names else "fallback"} AS fallback)
            FROM ({typed_records("raw_records", rating_scale)})"""
        parameters = {"key": self._key} | ({"names": names} if names else {})
        since, count = value(db, "SELECT coalesce(max(rowid) + 1, 0) FROM typed"), 0
        db.execute("SET TimeZone = ?", [self._settings.timezone])
        with tqdm(desc="Reading", unit=" records", leave=False, disable=None, delay=1) as progress:
            for batch in _batches(files):
                db.register("raw_records", batch)
                db.execute(query, parameters)
                progress.update(len(batch))
                count += len(batch)
        db.execute("SET TimeZone = 'UTC'")
        if count:
            protect(db, self._key, since)


def _batches(files: Iterable[tuple[str, Rows]]) -> Iterator[pa.Table]:
    """Small files share a batch, since planning the query costs more than running it on them."""
    waiting, count = [], 0
    for file, rows in files:
        while some := list(islice(rows, BATCH_RECORDS - count)):
            columns = [pa.repeat(file, len(some)), [p for p, _ in some], [r for _, r in some]]
            waiting.append(pa.table(columns, schema=_RAW))
            if (count := count + len(some)) == BATCH_RECORDS:
                yield pa.concat_tables(waiting)
                waiting, count = [], 0
    if waiting:
        yield pa.concat_tables(waiting)

"""Each user's own index: what worked for them, how they fixed a failure, what they may ask next.

No bundle holds it, so that a user can be erased.
"""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import sparse

from sayagain.logs.tables import Connection, frame
from sayagain.rewriting.recqr import affinity_query, anticipate
from sayagain.rewriting.safety import MAX_REQUEST_LENGTH
from sayagain.rewriting.views import bit
from sayagain.schema import Habit

_ENTITIES = """
    SELECT *, lower(entity.type || ':' || entity.value) AS item
    FROM (SELECT *, unnest(entities) AS entity FROM seen) WHERE item IS NOT NULL"""

# Only a request that worked for several users may stand for an entity in another user's index.
_COMMONEST = f"""
    SELECT item, key, requests.text FROM ({_ENTITIES}) JOIN requests USING (key)
    WHERE NOT defect AND view = $view
    GROUP BY item, key, requests.text HAVING count(DISTINCT speaker) >= $min_users
    QUALIFY row_number() OVER (PARTITION BY item ORDER BY count(DISTINCT speaker) DESC, key) = 1"""

_INDEXES = f"""
    WITH own AS ({affinity_query("SELECT *, key AS item FROM seen")}),
    spellings AS (
        SELECT user_id, key AS item, max_by(text, (timestamp, text)) AS text
        FROM seen WHERE NOT defect GROUP BY ALL
    ), fixes AS (
        SELECT speaker AS user_id, target_key AS item, list_sort(list(DISTINCT source_key)) AS fixes
        FROM pairs SEMI JOIN seen USING (turn_id) WHERE worked GROUP BY ALL
    ), entries AS (
        SELECT user_id, item AS key, text, affinity, 0 AS anticipation, coalesce(fixes, []) AS fixes
        FROM own JOIN spellings USING (user_id, item) LEFT JOIN fixes USING (user_id, item)
        UNION ALL
        SELECT user_id, key, text, 0, round(max(visits), 4), []
        FROM anticipated JOIN ({_COMMONEST}) USING (item)
        ANTI JOIN (SELECT user_id, item AS key FROM own) USING (user_id, key) GROUP BY ALL
    )
    FROM entries SEMI JOIN wanted USING (user_id) WHERE length(text) <= {MAX_REQUEST_LENGTH}
    ORDER BY user_id, key"""


def personal_indexes(
    db: Connection, view: int, size: int, min_users: int, users: Collection[str] | None = None
) -> None:
    """Create `personal` from `attempts`, `pairs` and `requests`: `user_id` and a Habit's fields.

    Of the `size` entities that a user is likeliest to ask for, those that are new are added.
    """
    db.execute(f"CREATE OR REPLACE TEMP VIEW seen AS FROM attempts WHERE hidden & {bit(view)} = 0")
    if users is None:
        users = frame(db, "SELECT DISTINCT user_id FROM seen WHERE user_id IS NOT NULL").user_id
    db.register("wanted", pd.DataFrame({"user_id": list(users)}, dtype="string"))
    db.register("anticipated", _new_entities(frame(db, affinity_query(_ENTITIES)), users, size))
    limits = {"view": view, "min_users": min_users}
    db.execute(f"CREATE OR REPLACE TABLE personal AS {_INDEXES}", limits)


def habits_of(db: Connection, users: Collection[str | None]) -> dict[str, tuple[Habit, ...]]:
    """From `personal`."""
    habits = defaultdict(list)
    found = db.execute("FROM personal WHERE user_id IN (SELECT unnest(?::TEXT[]))", [list(users)])
    for user, key, text, affinity, anticipation, fixes in sorted(found.fetchall()):
        habits[user].append(Habit(key, text, affinity, anticipation, tuple(fixes)))
    return {user: tuple(found) for user, found in habits.items()}


def _new_entities(affinities: pd.DataFrame, users: Collection[str], size: int) -> pd.DataFrame:
    rows, everyone = pd.factorize(affinities.user_id)
    columns, items = pd.factorize(affinities["item"])
    graph = sparse.csr_array((affinities.affinity, (rows, columns)), (len(everyone), len(items)))
    wanted = np.flatnonzero(everyone.isin(list(users)))
    visits = anticipate(graph, wanted, size) if len(wanted) and size else graph[wanted]
    new = (visits - visits * graph[wanted].astype(bool)).tocoo()
    found = {"user_id": everyone[wanted[new.row]], "item": items[new.col]}
    return pd.DataFrame(found, dtype="string").assign(visits=new.data.astype(float))

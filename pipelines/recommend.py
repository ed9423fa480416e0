"""Builds each user's personal index, with the entities that they are likely to ask for next."""

from sayagain.logs.tables import connect, write_table
from sayagain.rewriting.personal import personal_indexes
from sayagain.rewriting.views import WHOLE
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def recommend(workspace: Workspace) -> Result:
    size, min_users = workspace.settings.recommend.size, workspace.settings.mining.min_users
    with connect(**workspace.tables("attempts", "pairs", "requests")) as db:
        personal_indexes(db, WHOLE, size, min_users)
        write_table(db, "FROM personal", workspace.personal)
        counts = "count(DISTINCT user_id), count(*), count(*) FILTER (anticipation > 0)"
        ((users, entries, anticipated),) = db.sql(f"SELECT {counts} FROM personal").fetchall()
    return Result(
        f"{entries:,} entries for {users:,} users, of which {anticipated:,} are anticipated",
        {"users": users, "entries": entries, "anticipated": anticipated},
    )


if __name__ == "__main__":
    run_stage("recommend", recommend)

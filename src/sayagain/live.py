"""Keeps a running process in step with the workspace, away from the path of requests."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

from sayagain.bundle import Bundle
from sayagain.calls import MustWait
from sayagain.errors import UserError
from sayagain.guardrail.choice import Guardrail
from sayagain.guardrail.contest import Contest, contenders
from sayagain.guardrail.rewards import Judge
from sayagain.interpreter.model import Interpreter
from sayagain.rewriting.model import RewriteModel
from sayagain.rewriting.nlu import Understands
from sayagain.schema import Habit, Request
from sayagain.store.database import Database
from sayagain.store.decisions import Record, add_decisions
from sayagain.store.habits import find_habits, habits_version
from sayagain.store.releases import Release, all_releases
from sayagain.store.votes import tallies_since
from sayagain.workspace import Workspace

logger = logging.getLogger("sayagain")

# A database that has not answered for this long has failed, though it may not have said so.
PATIENCE_SECONDS = 5
RETRY_A_RELEASE_SECONDS = 10
CACHED_CONTESTS, CACHED_USERS = 100_000, 20_000
CHORES = ("database", "release", "feedback")


class Loaded:
    """A release, ready to decide."""

    def __init__(self, bundle: Bundle, understands: Understands | None) -> None:
        self.id, self._bundle = bundle.id, bundle
        self.model = RewriteModel.load(bundle.rewriter, understands)
        self.contest = lru_cache(CACHED_CONTESTS)(self._contest)

    @cached_property
    def interpreter(self) -> Interpreter:
        return Interpreter(self._bundle.interpreter)

    def _contest(self, request: Request) -> Contest | None:
        options = tuple(self.model.understood(contenders(self.model.options(request))))
        return Contest(request.text, options) if options else None


class Standing(NamedTuple):
    release: Loaded | None = None
    is_shadow: bool = False


class LiveState:
    def __init__(self, workspace: Workspace, understands: Understands | None, shadow: bool) -> None:
        self.database = Database(workspace.database, PATIENCE_SECONDS)
        self.standing = Standing()
        self.unrecorded: deque[Record] = deque()
        self.guardrail = Guardrail(self.database, workspace.settings)
        self.problems: dict[str, str] = {}
        """By chore, while it is failing. They hold no words of users."""

        self._workspace, self._understands, self._shadow = workspace, understands, shadow
        self._judge = Judge(self.database, workspace.settings)
        self._releases: list[Release] = []
        self._habits_version: str | None = None
        self._habits: dict[tuple[str, str], tuple[Habit, ...]] = {}
        self._refused: dict[str, tuple[float, Exception]] = {}
        self._version, self._synced_at = 0, 0.0
        self._interval = workspace.settings.serving.sync_seconds
        self._stopping = threading.Event()

        chores = dict(zip(CHORES, (self._sync, self._load, self._reward), strict=True))
        for name in ("database", "release", "database"):
            self._attempt(name, chores[name])
        self._threads = [
            threading.Thread(target=self._repeat, args=chore, daemon=True)
            for chore in chores.items()
        ]
        for thread in self._threads:
            thread.start()

    @property
    def is_in_step(self) -> bool:
        """Otherwise a decision could not be recorded, and a rollback could be missed."""
        is_fresh = time.monotonic() - self._synced_at < PATIENCE_SECONDS + self._interval
        return is_fresh and "database" not in self.problems

    def habits_of(self, user: str, may_wait: bool) -> tuple[Habit, ...]:
        if (version := self._habits_version) is None:
            return ()
        if (habits := self._habits.get((version, user))) is None:
            # A read from SQLite waits for nothing.
            if not may_wait and not self.database.is_sqlite:
                raise MustWait
            if len(self._habits) >= CACHED_USERS:
                self._habits.clear()
            with self.database.shared() as db:
                habits = self._habits[version, user] = find_habits(db, user)
        return habits

    def close(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(2 * PATIENCE_SECONDS)
        self._attempt("database", self._sync)
        self._attempt("feedback", self._judge.resign)
        self.database.close()

    def _repeat(self, name: str, chore: Callable[[], None]) -> None:
        while not self._stopping.wait(self._interval):
            self._attempt(name, chore)

    def _attempt(self, name: str, chore: Callable[[], None]) -> None:
        try:
            chore()
        except Exception as error:
            # Any other message may quote a user.
            problem = str(error) if isinstance(error, UserError) else type(error).__name__
            if self.problems.get(name) != problem:
                logger.error("%s: %s", name, problem)
            self.problems[name] = problem
        else:
            self.problems.pop(name, None)

    def _sync(self) -> None:
        records = [self.unrecorded.popleft() for _ in range(len(self.unrecorded))]
        try:
            with self.database.shared() as db:
                if records:
                    add_decisions(db, records)
                changed, version = tallies_since(db, self._version)
                self._releases, self._habits_version = all_releases(db), habits_version(db)
        except Exception:
            self.unrecorded.extend(records)
            raise
        self.guardrail.tallies.update(changed)
        self._version, self._synced_at = version, time.monotonic()

    def _load(self) -> None:
        """The current release serves until the next is ready, unless it was rolled back."""
        statuses = {release.id: release.status for release in self._releases}
        if (current := self.standing.release) and statuses.get(current.id) == "rolled_back":
            self.standing = Standing()
        wanted = self._wanted()
        if wanted is None:
            self.standing = Standing()
            return
        is_shadow = self._shadow or wanted.status == "shadow"
        try:
            loaded = current if current and current.id == wanted.id else self._open(wanted.id)
        except Exception:
            # A process that starts now must serve what the others have gone on serving.
            if (
                not self.standing.release
                and wanted.replaced
                and statuses[wanted.replaced] == "retired"
            ):
                self.standing = Standing(self._open(wanted.replaced), is_shadow)
            raise
        self.standing = Standing(loaded, is_shadow)

    def _wanted(self) -> Release | None:
        """In shadow mode the newest release, and otherwise the live one if there is one."""
        usable = [release for release in self._releases if release.status in ("live", "shadow")]
        live = [release for release in usable if release.status == "live" and not self._shadow]
        return next(iter(live + usable), None)

    def _open(self, id: str) -> Loaded:
        if (refusal := self._refused.get(id)) and time.monotonic() < refusal[0]:
            raise refusal[1].with_traceback(None)
        try:
            bundle = Bundle.open(self._workspace.releases / id)
            if bundle.id != id:
                raise UserError(f"the bundle {bundle.folder} is damaged: its manifest has changed.")
            loaded = Loaded(bundle, self._understands)
        except Exception as error:
            self._refused[id] = time.monotonic() + RETRY_A_RELEASE_SECONDS, error
            raise
        logger.info("loaded release %s", id)
        return loaded

    def _reward(self) -> None:
        while (release := self.standing.release) and self._judge.has_work():
            if not self._judge.judge(release.interpreter) or self._stopping.is_set():
                break

"""Simulated canaries over real sessions, looked at every day."""

from datetime import UTC, datetime, timedelta

import numpy as np

from benchmarks.harness import Bench
from benchmarks.sessions import RUNS, Sessions
from sayagain.monitoring.estimation import Sample, Traffic, difference, interpreter_rate
from sayagain.monitoring.rates import Group
from sayagain.monitoring.sampling import draw
from sayagain.release.comparison import compare
from sayagain.release.rollout import judge_canary
from sayagain.settings import load_settings
from sayagain.store.releases import Release

RATE, DAYS, DAILY_TURNS, DAILY_ANNOTATIONS = 0.28, 14, 5000, 2500 // 14
SETTINGS = load_settings().rollout
CANARY = Release("canary", "canary", None, datetime.now(UTC), datetime.now(UTC), 0, 0.5)


def measure(bench: Bench) -> dict[str, float]:
    return measure_on(Sessions.of(bench), RUNS)


def measure_on(pool: Sessions, runs: int) -> dict[str, float]:
    def outcomes(rate: float, hidden: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = (_trial(pool, rate, hidden, np.random.default_rng(seed)) for seed in range(runs))
        fate, day, naive = map(np.array, zip(*found, strict=True))
        return fate, day, naive

    hiding, better, worse = outcomes(RATE, 0.1), outcomes(0.82 * RATE, 0), outcomes(1.18 * RATE, 0)
    same = outcomes(RATE, 0)
    return {
        "false_promotion": np.mean(hiding[0] == "live"),
        "baseline_false_promotion": hiding[2].mean(),
        "power": np.mean(better[0] == "live"),
        "days_to_promotion": np.median(better[1]),
        "regressions_rolled_back": np.mean(worse[0] == "rolled_back"),
        "days_to_rollback": np.median(worse[1]),
        "equal_promoted": np.mean(same[0] == "live"),
        "equal_rolled_back": np.mean(same[0] == "rolled_back"),
        "baseline_equal_promoted": same[2].mean(),
    }


def _trial(
    pool: Sessions, rate: float, hidden: float, rng: np.random.Generator
) -> tuple[str | None, int, bool]:
    """Its fate and day, and whether a daily z-test on the interpreter alone had promoted it."""
    groups = [(Traffic(*np.empty((2, 0))), Sample(*np.empty((4, 0), int)))] * 2
    is_naively_promoted = False
    for day in range(1, DAYS + 1):
        groups = [
            _with_a_day(group, pool, *arm, rng)
            for group, arm in zip(groups, [(rate, hidden), (RATE, 0)], strict=True)
        ]
        gap = difference(*(interpreter_rate(traffic) for traffic, _ in groups))
        is_naively_promoted |= gap.value < -1.645 * np.sqrt(gap.variance)
        found = compare(*groups, SETTINGS.significance)
        if fate := judge_canary(CANARY, found, timedelta(days=day), False, SETTINGS).to:
            break
    return fate, day, is_naively_promoted


def _with_a_day(
    group: Group, pool: Sessions, rate: float, hidden: float, rng: np.random.Generator
) -> Group:
    rows, session = pool.draw(DAILY_TURNS / 2, rate, rng)
    guess = pool.read(rows, hidden, rng)
    drawn, chance = draw(guess, np.zeros(len(rows), int), DAILY_ANNOTATIONS // 2, rng)
    traffic, sample = group
    today = np.bincount(session), np.bincount(session, guess)
    judged = session[drawn] + len(traffic.turns), guess[drawn], pool.defect[rows[drawn]], 1 / chance
    return (
        Traffic(*map(np.append, traffic, today)),
        Sample(*map(np.append, sample, judged)),
    )

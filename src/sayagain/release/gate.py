"""The checks that a candidate must pass. Missing or thin evidence is hold."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from sayagain.schema import Check
from sayagain.settings import GateSettings


def check_interpreter(quality: dict[str, Any]) -> Check:
    """`quality` is what the monitor measured."""
    name = "The interpreter is healthy"
    if quality["healthy"] is None:
        reason = f"{quality['annotations']:,} randomly drawn annotations are too few to measure it"
        return Check(name, "hold", reason)
    reason = f"AUC {quality['auc']:.3f} on {quality['annotations']:,} held-out annotations"
    return Check(name, "pass" if quality["healthy"] else "fail", reason)


def check_rewriter(
    trials: pd.DataFrame, live_trials: pd.DataFrame | None, settings: GateSettings
) -> list[Check]:
    helps = "Its rewrites help"
    if len(trials) < settings.min_transcripts:
        reason = (
            f"{len(trials):,} randomly drawn annotations have a transcript, "
            f"and it takes {settings.min_transcripts:,} to tell"
        )
        return [Check(helps, "hold", reason)]

    wins, losses = (trials.gain > 0).sum(), (trials.gain < 0).sum()
    reason = f"{wins:,} won and {losses:,} lost on {len(trials):,} held-out transcripts"
    match _direction(trials.gain, trials.weight, settings.significance):
        case 1:
            checks = [Check(helps, "pass", reason)]
        case -1:
            checks = [Check(helps, "fail", reason)]
        case _:
            checks = [Check(helps, "hold", f"{reason}, which shows no benefit")]
    checks.append(_check_breakage(trials[trials.was_right], settings))
    if live_trials is not None:
        checks.append(_check_against_live(trials, live_trials, settings))
    return checks


def _check_breakage(right: pd.DataFrame, settings: GateSettings) -> Check:
    name, limit = "It breaks few working requests", settings.max_broken_share
    # With fewer than this, not even one broken request would be within the limit.
    if len(right) < min(1 / max(limit, 1e-9), settings.min_transcripts):
        return Check(name, "hold", f"only {len(right):,} transcribed requests were heard correctly")
    share = np.average(right.gain < 0, weights=right.weight)
    reason = f"{share:.1%} of {len(right):,} correctly heard requests, where {limit:.1%} is allowed"
    return Check(name, "pass" if share <= limit else "fail", reason)


def _check_against_live(trials: pd.DataFrame, live: pd.DataFrame, settings: GateSettings) -> Check:
    both = trials.merge(live[["case", "gain"]], on="case", suffixes=("", "_live"))
    change = both.gain - both.gain_live
    is_worse = _direction(change, both.weight, settings.significance) < 0
    reason = f"better on {(change > 0).sum():,} turns and worse on {(change < 0).sum():,}"
    return Check("It is no worse than the live release", "fail" if is_worse else "pass", reason)


def _direction(gains: pd.Series, weights: pd.Series, significance: float) -> int:
    """1 or -1 where a one-sided, weighted sign test finds a gain or a loss; else 0."""
    weighted = gains * weights
    total, spread = weighted.sum(), np.sqrt((weighted**2).sum())
    # The continuity correction keeps three lucky wins from passing.
    correction = weighted[weighted != 0].abs().mean() if spread else 0
    is_clear = abs(total) - correction > NormalDist().inv_cdf(1 - significance) * spread
    return int(np.sign(total)) if is_clear else 0

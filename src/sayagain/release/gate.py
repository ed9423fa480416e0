"""The checks that a candidate must pass. Missing or thin evidence is hold."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from sayagain.schema import SLICES, Check, Outcome
from sayagain.settings import GateSettings

MIN_LATER_TRANSCRIPTS, MIN_LATER_RIGHT = 25, 15


def check_interpreter(quality: dict[str, Any]) -> Check:
    """`quality` is what the monitor measured."""
    name = "The interpreter is healthy"
    if quality["healthy"] is None:
        reason = f"{quality['annotations']:,} randomly drawn annotations are too few to measure it"
        return Check(name, "hold", reason)
    reason = f"AUC {quality['auc']:.3f} on {quality['annotations']:,} held-out annotations"
    if quality["healthy"] and quality["is_declining"]:
        return Check(name, "fail", f"{reason}, but it does worse on the latest")
    return Check(name, "pass" if quality["healthy"] else "fail", reason)


def check_rewriter(
    trials: pd.DataFrame, live_gains: pd.Series | None, settings: GateSettings
) -> list[Check]:
    """`live_gains` are by case, for every later trial. With None, the baseline is no rewriting."""
    helps, anytime, later = "Its rewrites help", trials[~trials.is_later], trials[trials.is_later]
    if len(anytime) < settings.min_transcripts:
        reason = (
            f"{len(anytime):,} randomly drawn annotations have a transcript, "
            f"and it takes {settings.min_transcripts:,} to tell"
        )
        return [Check(helps, "hold", reason)]
    reason = f"{_tally(anytime.gain, 'won', 'lost')} on {len(anytime):,} held-out transcripts"
    direction = _direction(anytime.gain, anytime.weight, settings.significance)
    outcomes: dict[int, Outcome] = {1: "pass", 0: "hold", -1: "fail"}
    doubt = "" if direction else ", which shows no benefit"
    checks = [Check(helps, outcomes[direction], reason + doubt)]

    if len(later) < MIN_LATER_TRANSCRIPTS:
        reason = f"only {len(later):,} transcripts are later than the rest"
        return [*checks, Check("It holds up on later turns", "hold", reason)]
    change = later.gain - (0 if live_gains is None else later.case.map(live_gains))
    later = later.assign(change=change)
    return [
        *checks,
        _check_against_live(later, live_gains is not None, settings),
        _check_breakage(later[later.was_right], settings),
        _check_slices(later, settings),
    ]


def _check_against_live(later: pd.DataFrame, has_live: bool, settings: GateSettings) -> Check:
    """These few turns need only point the right way. The canary must prove it."""
    name = f"It {'beats or equals the live release' if has_live else 'beats no rewriting'}"
    reason = f"{_tally(later.change, 'better', 'worse')} of {len(later):,} later turns"
    if _direction(later.change, later.weight, settings.significance) < 0:
        return Check(name, "fail", reason)
    lead = round(later.change @ later.weight / later.weight.mean(), 6)
    # Within a turn is level, or a change that no transcript notices could never be released.
    return Check(name, "pass" if lead > 0 or (has_live and lead >= -1) else "hold", reason)


def _check_breakage(right: pd.DataFrame, settings: GateSettings) -> Check:
    name, limit = "It breaks few working requests", settings.max_broken_share
    if len(right) < MIN_LATER_RIGHT:
        return Check(name, "hold", f"only {len(right):,} later requests were heard correctly")
    share = np.average(right.gain < 0, weights=right.weight)
    reason = f"{share:.1%} of {len(right):,} correctly heard later requests; {limit:.1%} is allowed"
    if share <= limit:
        return Check(name, "pass", reason)
    # One broken request among a few dozen shows nothing either way.
    return Check(name, "fail" if (right.gain < 0).sum() > 1 else "hold", reason)


def _check_slices(later: pd.DataFrame, settings: GateSettings) -> Check:
    slices = {f"{name} {value}": part for name in SLICES for value, part in later.groupby(name)}
    harmed = [
        f"{name}: {_tally(part.change, 'better', 'worse')}"
        for name, part in slices.items()
        if _direction(part.change, part.weight, settings.significance) < 0
    ]
    unharmed = f"none of {len(slices)} did clearly worse" if slices else "the logs name no slices"
    reason = "; ".join(harmed) or unharmed
    return Check("It harms no slice", "fail" if harmed else "pass", reason)


def _tally(gains: pd.Series, up: str, down: str) -> str:
    return f"{(gains > 0).sum():,} {up} and {(gains < 0).sum():,} {down}"


def _direction(gains: pd.Series, weights: pd.Series, significance: float) -> int:
    """1 or -1 where a one-sided, weighted sign test finds a gain or a loss; else 0."""
    weighted = gains * weights
    total, spread = weighted.sum(), np.sqrt((weighted**2).sum())
    # The continuity correction keeps three lucky wins from passing.
    correction = weighted[weighted != 0].abs().mean() if spread else 0
    is_clear = abs(total) - correction > NormalDist().inv_cdf(1 - significance) * spread
    return int(np.sign(total)) if is_clear else 0

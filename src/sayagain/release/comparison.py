"""Whether a release does better or worse than its control, by a test that may be repeated at will.

The test is a mixture of likelihood ratios. Where there is no effect, it ever reaches
1 / significance with at most that probability, however often it is looked at.
"""

import math
from dataclasses import dataclass
from typing import Literal

from scipy.special import log_ndtr

from sayagain.monitoring.estimation import Estimate, difference, interpreter_rate
from sayagain.monitoring.rates import Group, are_comparable, estimate_alike

# The mixture's scale: the test is quickest for defect rates that differ by about this much.
LIKELY_EFFECT = 0.04
# An anytime bound holds only once the estimate is about normal.
MIN_ANNOTATIONS = 100


@dataclass(frozen=True)
class Comparison:
    finding: Literal["better", "worse", "open"]
    is_annotated: bool
    reason: str


def compare(treated: Group, control: Group, significance: float) -> Comparison:
    if not are_comparable(treated, control):
        turns = sum(int(traffic.turns.sum()) for traffic, _ in (treated, control))
        return Comparison(
            "open", False, f"{turns:,} finished turns are of too few users to compare"
        )
    unaided = interpreter_rate(treated[0]), interpreter_rate(control[0])
    one, other = estimate_alike(treated, control)
    gap, drawn = difference(one, other), len(treated[1].weight) + len(control[1].weight)
    basis = (
        f"corrected by {drawn:,} annotations"
        if gap.annotations
        else f"this rests on the interpreter alone, with {drawn:,} annotations, too few to check it"
    )
    reason = f"a defect rate of {one.value:.1%} against {other.value:.1%}; {basis}"

    is_settled = not 0 < gap.annotations < MIN_ANNOTATIONS
    # Harm need not wait for annotations to prove it, as long as they do not gainsay it.
    is_harmful = is_above_zero(difference(*unaided), significance) and gap.value > 0
    if is_harmful or (is_settled and is_above_zero(gap, significance)):
        return Comparison("worse", bool(gap.annotations), reason)
    is_better = is_settled and is_above_zero(difference(other, one), significance)
    return Comparison("better" if is_better else "open", bool(gap.annotations), reason)


def is_above_zero(estimate: Estimate, significance: float) -> bool:
    """The mixture is over a half-normal of effects."""
    noise, prior = max(estimate.variance, 1e-12), LIKELY_EFFECT**2
    score = estimate.value * math.sqrt(prior / (noise * (noise + prior)))
    log_ratio = math.log(4 * noise / (noise + prior)) / 2 + score**2 / 2 + log_ndtr(score)
    return log_ratio >= -math.log(significance)

"""Lets automatic changes through only if cross-validated accuracy holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sayagain.intents.classifier import Classifier
from sayagain.intents.examples import Example
from sayagain.intents.features import Features

# Any change moves a few borderline examples either way.
TOLERANCE = 0.005
ATTEMPTS = 3


class Checked(NamedTuple):
    passed: list[Example]
    before: float
    after: float


def check_additions(
    features: Features, examples: Sequence[Example], trusted: Classifier, added: Sequence[Example]
) -> Checked:
    """Accuracy is leave-one-out on `examples` alone: easy additions must not flatter it.

    If it falls, the intents that drew examples away from others lose their additions.
    """
    truth = np.array([example.intent for example in examples], object)
    was_right = trusted.left_out_predictions() == truth
    before, passed = float(was_right.mean()), list(added)
    for _ in range(ATTEMPTS):
        if not passed:
            break
        predicted = Classifier(features, [*examples, *passed]).left_out_predictions()[: len(truth)]
        if (after := float(np.mean(predicted == truth))) >= before - TOLERANCE:
            return Checked(passed, before, after)
        thieves = set(predicted[was_right & (predicted != truth)])
        passed = [example for example in passed if example.intent not in thieves]
    return Checked([], before, before)

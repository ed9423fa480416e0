"""Refits the policy by SARSA, replaying the log in epochs.

A step takes one action on all of an epoch's requests that are in one situation. Its reward is how
much better the examples then agree with the feedback on requests that were set aside.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax

from sayagain.intents.examples import Example
from sayagain.intents.features import unit
from sayagain.intents.policy import NOTHING, PUBLISHED, Policy, automatic
from sayagain.text.encoder import Encoder

EPOCHS = 4
EPISODES = 60
EXPLORATION = 0.5
# The paper has 1 for both, with which a value is only the last return seen.
LEARNING_RATE = 0.05
DISCOUNT = 0.3
MIN_JUDGES, MAX_JUDGES = 30, 500
# Of the softmax over cosines.
TEMPERATURE = 0.03
# The published action stays unless another is worth this much more.
MIN_ADVANTAGE = 0.0002
# A poor answer changes no example, so no reward speaks for or against reporting it.
SITUATIONS = [situation for situation, action in PUBLISHED.items() if action != "poor_answer"]
CHOICES = (NOTHING, "add_example", "find_intent", "more_examples")


class Replay:
    """Stands in for the NLU with each intent's mean vector, which a step updates in no time."""

    def __init__(
        self,
        judges: pd.DataFrame,
        requests: pd.DataFrame,
        examples: Sequence[Example],
        encoder: Encoder,
        min_users: int,
    ) -> None:
        self._encoder = encoder
        self._intents = pd.Index(sorted({example.intent for example in examples}))
        self._judges = encoder.encode(list(judges.text))
        self._judged = np.arange(len(judges)), self._intents.get_indexer(judges.intent)
        self._feedback = judges.feedback.to_numpy()
        self.start = self._sums([e.text for e in examples], [e.intent for e in examples])
        self.changes = {}
        epochs = np.arange(len(requests)) * EPOCHS // max(len(requests), 1)
        for epoch, situation, action in product(range(EPOCHS), SITUATIONS, CHOICES):
            part = requests[(epochs == epoch) & (requests.situation == situation)]
            added = automatic(part, pd.Series(action, part.index, object), min_users)
            self.changes[epoch, situation, action] = self._sums(list(added.text), list(added.best))

    def agreement(self, sums: np.ndarray) -> float:
        chances = softmax(self._judges @ unit(sums).T / TEMPERATURE, axis=1)
        return float(np.mean(self._feedback * chances[self._judged]))

    def _sums(self, texts: list[str], intents: list[str]) -> np.ndarray:
        sums = np.zeros((len(self._intents), self._encoder.width), np.float32)
        np.add.at(sums, self._intents.get_indexer(intents), self._encoder.encode(texts))
        return sums


def refit_policy(
    requests: pd.DataFrame, examples: Sequence[Example], encoder: Encoder, min_users: int, seed: int
) -> Policy:
    """With too little feedback to judge by, the published one."""
    random = np.random.default_rng(seed)
    rated = requests[(requests.sign != 0) & requests.intent.isin({e.intent for e in examples})]
    judges = rated.iloc[random.permutation(len(rated))[: min(len(rated) // 3, MAX_JUDGES)]]
    if len(judges) < MIN_JUDGES:
        return PUBLISHED
    replay = Replay(judges, requests.drop(judges.index), examples, encoder, min_users)
    values = {situation: dict.fromkeys(CHOICES, 0.0) for situation in SITUATIONS}

    def greedy(situation: str) -> str:
        worth = values[situation]
        # In a replay, a new intent and the right intent add the same examples.
        usual = PUBLISHED[situation].replace("new_intent", "find_intent")
        return max(CHOICES, key=lambda action: worth[action] + MIN_ADVANTAGE * (action == usual))

    def choose(situation: str) -> str:
        explores = random.random() < EXPLORATION
        return CHOICES[random.integers(len(CHOICES))] if explores else greedy(situation)

    for _ in range(EPISODES):
        steps = list(product(range(EPOCHS), SITUATIONS))
        sums, action = replay.start, choose(SITUATIONS[0])
        agreement = replay.agreement(sums)
        for (epoch, situation), following in zip(steps, [*steps[1:], None], strict=True):
            sums = sums + replay.changes[epoch, situation, action]
            reward = replay.agreement(sums) - agreement
            agreement += reward
            next_action = choose(following[1]) if following else NOTHING
            later = DISCOUNT * values[following[1]][next_action] if following else 0
            values[situation][action] += LEARNING_RATE * (
                reward + later - values[situation][action]
            )
            action = next_action

    refitted = {situation: greedy(situation) for situation in SITUATIONS}
    return {
        situation: usual
        if refitted.get(situation, usual) == usual.replace("new_intent", "find_intent")
        else refitted[situation]
        for situation, usual in PUBLISHED.items()
    }

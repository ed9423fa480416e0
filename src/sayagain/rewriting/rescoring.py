"""Weighs everything that the user may have said, by the recogniser and by what people say.

A candidate need not be the likeliest text to be a good bet: it only has to lie nearer than the
original to most of the likely ones. This is minimum Bayes risk decoding.
"""

from collections.abc import Sequence

import numpy as np

from sayagain.rewriting.language import LanguageModel
from sayagain.text.distance import word_errors
from sayagain.text.normalise import request_key, words

# The say of the language model: none, a little, and more. The arbiter learns which to trust.
LANGUAGE_WEIGHTS = np.array([0, 0.25, 0.5])
# Per word, in log-probability. Without it, a language model always prefers the shorter text.
WORD_BONUS = 1.5
# The weight of a text that the recogniser did not offer.
UNHEARD = 0.003

_MEASURES = ("errors_saved", "win", "loss", "original_is_right", "rewrite_is_right")
NAMES = tuple(f"{name}_{n}" for name in _MEASURES for n in range(len(LANGUAGE_WEIGHTS)))


def expected_outcomes(
    hypotheses: Sequence[tuple[str, float]],
    candidates: Sequence[str],
    prompt: str | None,
    language: LanguageModel,
) -> np.ndarray:
    """A row of NAMES for each candidate. The first hypothesis is the original."""
    texts: dict[str, str] = {}
    heard: dict[str, float] = {}
    for text, weight in (*hypotheses, *((candidate, 0) for candidate in candidates)):
        texts.setdefault(key := request_key(text), text)
        heard[key] = heard.get(key, UNHEARD) + weight
    plausibility = [
        language.fluency(text)[0] + language.relevance(text, prompt) + WORD_BONUS * len(words(text))
        for text in texts.values()
    ]
    # Squaring undoes the flattening of the hypotheses' weights.
    scores = 2 * np.log(list(heard.values()))[:, None] + np.outer(plausibility, LANGUAGE_WEIGHTS)
    chances = np.exp(scores - np.logaddexp.reduce(scores))

    served = (hypotheses[0][0], *candidates)
    errors = np.array([[word_errors(text, meant) for meant in texts.values()] for text in served])
    before, after = np.broadcast_arrays(errors[:1], errors[1:])
    measures = (before - after, after < before, after > before, before == 0, after == 0)
    return np.hstack([measure @ chances for measure in measures])

"""A name for a cluster of requests."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, count

from sayagain.text.normalise import words

MAX_WORDS = 3
# Of the best word's score.
MIN_SHARE = 0.4
_EMPTY = frozenset(
    re.findall(
        r"\w+",
        "a an the i im me my you your it its is are am was be do does did can could would will to "
        "of for in at and or that this what whats how please want need like have has there with"
        " get some any about",
    )
)


def name_cluster(
    texts: Sequence[str], usage: Counter[str], total: int, taken: Collection[str]
) -> str:
    """The words that are common here and rare in the `total` texts that `usage` counts."""
    inside = Counter(word for text in texts for word in dict.fromkeys(words(text)))
    scores = {
        word: uses * math.log(1 + total / usage[word])
        for word, uses in inside.items()
        if word not in _EMPTY and not word.isdigit()
    }
    best = sorted(scores, key=lambda word: -scores[word])[:MAX_WORDS]
    # In the order in which they were first said.
    chosen = [
        word for word in scores if word in best and scores[word] >= MIN_SHARE * scores[best[0]]
    ]
    name = "_".join(chosen) or "new_intent"
    names = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(name for name in names if name not in taken)

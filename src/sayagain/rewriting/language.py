"""How likely a request is to be something that people say, and say after a given prompt."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from sayagain.text.normalise import words

START, END = "<s>", "</s>"
# The opening words of a prompt say what it asks for; the rest is mostly names.
PROMPT_WORDS = 3
# How many users' worth of weight a context gives to the shorter one behind it.
BACK_OFF = 3.0
VOCABULARY = 50_000

# Distinct users for each word after each context.
Counts = dict[str, dict[str, int]]


def count_ngrams(
    worked: Iterable[tuple[str, str | None, str]], transcripts: Iterable[str], min_users: int
) -> Counts:
    """From the text, prompt and speaker of turns that worked. What few users said is left out."""
    speakers = defaultdict(set)
    for text, prompt, speaker in worked:
        for ngram in _ngrams(text, prompt):
            speakers[ngram].add(speaker)
    users = Counter({ngram: len(who) for ngram, who in speakers.items() if len(who) >= min_users})
    users.update(ngram for text in transcripts for ngram in set(_ngrams(text, None)))
    counts: Counts = defaultdict(dict)
    for (context, word), count in sorted(users.items()):
        counts[context][word] = count
    return dict(counts)


class LanguageModel:
    """A trigram model, and a unigram model for each kind of prompt."""

    def __init__(self, counts: Counts) -> None:
        self._counts = counts
        self._totals = {context: sum(after.values()) for context, after in counts.items()}
        self.fluency = lru_cache(100_000)(self._fluency)

    def without(self, text: str, users: int) -> "LanguageModel":
        """As if that many users had never said the text."""
        thinned: Counts = {}
        for context, word in set(_ngrams(text, None)):
            after = thinned.setdefault(context, dict(self._counts.get(context, {})))
            if (left := after.pop(word, 0) - users) > 0:
                after[word] = left
        return LanguageModel(self._counts | thinned)

    def _fluency(self, text: str) -> tuple[float, float]:
        """The log-probability of the text, and of its least likely word."""
        scores = [math.log(self._chance(word, contexts)) for word, contexts in _positions(text)]
        return sum(scores), min(scores)

    def relevance(self, text: str, prompt: str | None) -> float:
        """How much likelier the prompt makes these words, in log-odds."""
        contexts = ("", _prompt_context(prompt))
        return sum(
            math.log(self._chance(word, contexts) / self._chance(word, contexts[:1]))
            for word in words(text)
        )

    def _chance(self, word: str, contexts: Iterable[str]) -> float:
        chance = 1 / VOCABULARY
        for context in contexts:
            if after := self._counts.get(context):
                weight = BACK_OFF * len(after)
                chance = (after.get(word, 0) + weight * chance) / (self._totals[context] + weight)
        return chance


def _positions(text: str) -> Iterator[tuple[str, tuple[str, str, str]]]:
    """Each word with its contexts, shortest first."""
    padded = (START, START, *words(text), END)
    for first, second, word in zip(padded, padded[1:], padded[2:], strict=False):
        yield word, ("", second, f"{first} {second}")


def _ngrams(text: str, prompt: str | None) -> Iterator[tuple[str, str]]:
    for word, contexts in _positions(text):
        for context in (*contexts, *([_prompt_context(prompt)] if prompt else [])):
            yield context, word


def _prompt_context(prompt: str | None) -> str:
    return "?" + " ".join(words(prompt or "")[:PROMPT_WORDS])

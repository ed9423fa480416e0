"""Tells what a user did after a failure: said it again, or something else."""

import numpy as np
import pandas as pd

from sayagain.logs.tables import Connection, frame
from sayagain.settings import MiningSettings
from sayagain.text import english
from sayagain.text.distance import sound_similarity
from sayagain.text.edits import edits_between, wording
from sayagain.text.normalise import normalise, words

KINDS = ("rephrase", "repeat", "answer", "button", "change_of_mind", "new_request")
# Below this, one name was not misheard as the other.
MIN_SOUND_OF_A_NAME = 0.4
MAX_ANSWER_WORDS = 3
RESEMBLANCE_OF_A_REFINEMENT = 0.7
_REMARKS = (english.STOP, english.COMPLAINT, english.NOT_ADDRESSED, english.WRONG_SPEAKER)

# Each failed attempt with the next turn, or the one after a "stop" or a short complaint.
_STEPS = """
    SELECT failed.turn_id, coalesce(failed.user_id, failed.session_id) AS speaker,
           failed.text AS source, heard.key AS source_key, own.defect_probability,
           keys.text AS target, keys.key AS target_key, again.key = heard.key AS is_repeat,
           coalesce(next.verdict, NOT outcome.defect) AS worked,
           outcome.signal_is_language = 0 AS is_button,
           coalesce(next.timestamp > failed.timestamp + to_seconds($max_gap), false) AS is_late,
           coalesce(own.signal_reply_asks = 1 AND own.signal_reply_not_understood = 0, false)
               AS was_asked,
           coalesce(own.signal_next_is_opposite = 1, false) AS reverses,
           coalesce(own.signal_value_replaced = 1 AND own.signal_next_same_intent = 1, false)
               AND next.position = failed.position + 1 AS replaces_value,
           least(1, greatest(0, (own.signal_next_sounds_alike - 0.4) / 0.4,
                             (own.signal_next_means_alike - 0.5) / 0.4)) AS resemblance
    FROM turns failed JOIN labels own USING (turn_id) JOIN keys heard USING (text)
    JOIN turns next ON next.session_id = failed.session_id
         AND next.position = failed.position + 1 + coalesce(own.signal_interjects_first, 0)::INTEGER
    JOIN labels outcome ON outcome.turn_id = next.turn_id
    JOIN keys again ON again.text = next.text
    JOIN keys ON keys.text = coalesce(next.served, next.text)
    WHERE coalesce(NOT failed.verdict, own.defect) AND own.signal_is_language = 1
      AND heard.key != ''
      AND (is_button OR own.signal_interjects_first IS NOT NULL AND keys.key != '')
    ORDER BY failed.turn_id"""

_TEXTS = ("turn_id", "speaker", "source", "source_key", "target", "target_key", "kind")
_COLUMNS = dict.fromkeys(_TEXTS, "string") | {"worked": "bool", "confidence": "float"}


def find_follow_ups(db: Connection, settings: MiningSettings) -> pd.DataFrame:
    """From `keys`, `turns` and `labels`. `confidence` is that of a rephrase."""
    steps = frame(db, _STEPS, max_gap=settings.max_gap_seconds)
    return _classify(steps, settings)[list(_COLUMNS)].astype(_COLUMNS)


def _classify(steps: pd.DataFrame, settings: MiningSettings) -> pd.DataFrame:
    said = steps.target.map(normalise).astype("string")
    # "Nobody asked you" follows the same failure again and again too.
    is_remark = np.array([any(cue.search(text) for cue in _REMARKS) for text in said], bool)
    recurrence = _recurrence(steps, settings.min_users).mask(is_remark, 0)
    is_short = said.str.count(" ") < MAX_ANSWER_WORDS
    is_yes_or_no = steps.target.map(lambda text: english.ANSWERS.issuperset(words(text)))
    changes = zip(steps.replaces_value, steps.source, steps.target, strict=True)
    names_another = np.array([swap and _sounds_unlike(*texts) for swap, *texts in changes], bool)
    refines = np.array(list(map(_only_adds_words, steps.source, steps.target)), bool)
    resemblance = np.fmax(steps.resemblance, refines * RESEMBLANCE_OF_A_REFINEMENT)
    confidence = (steps.defect_probability * np.fmax(resemblance, recurrence)).round(4)
    is_unlike = resemblance < settings.min_confidence

    tests = [
        ("button", steps.is_button),
        ("new_request", steps.is_late),
        ("repeat", steps.is_repeat | (steps.source_key == steps.target_key)),
        ("answer", is_yes_or_no | (steps.was_asked & is_short & is_unlike)),
        ("change_of_mind", steps.reverses | said.str.contains(english.SECOND_THOUGHTS)),
        ("change_of_mind", names_another & (recurrence < settings.min_confidence)),
        ("rephrase", confidence >= settings.min_confidence),
    ]
    holds = [test.to_numpy(bool) for _, test in tests]
    kind = pd.Series(np.select(holds, [name for name, _ in tests], "new_request"), dtype="string")
    return steps.assign(kind=kind, confidence=confidence.where(kind == "rephrase", 0))


def _recurrence(steps: pd.DataFrame, min_users: int) -> pd.Series:
    """How much likelier than other failures this one is to be followed by this very request.

    It finds the rephrases that share neither sound nor words, such as "a b c" and "the alphabet".
    """

    def users(*columns: str) -> pd.Series:
        return steps.groupby(list(columns)).speaker.transform("nunique")

    both = users("source_key", "target_key")
    distinct = steps.drop_duplicates(["speaker", "source_key", "target_key"])
    elsewhere = steps.target_key.map(distinct.target_key.value_counts()) - both
    share = both / (users("source_key") + 1) - elsewhere / max(len(distinct), 1)
    return share.where(both >= min_users, 0).clip(lower=0).astype(float)


def _only_adds_words(source: str, target: str) -> bool:
    return len(words(source)) > 1 and set(words(source)) < set(words(target))


def _sounds_unlike(source: str, target: str) -> bool:
    swaps = [edit for edit in edits_between(source, target) if edit.text and edit.end > edit.start]
    old = " ".join(wording(source).span(edit.start, edit.end) for edit in swaps)
    new = " ".join(edit.text for edit in swaps)
    return bool(swaps) and sound_similarity(old, new) < MIN_SOUND_OF_A_NAME

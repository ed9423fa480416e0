"""What the generator may learn from, and which of its proposals may be kept.

A seq2seq model can memorise, so safety rule 3 is applied to both its input and its output.
"""

import pandas as pd

from sayagain.rewriting.safety import MAX_REQUEST_LENGTH
from sayagain.schema import NO_FOLD
from sayagain.text.normalise import request_key, words


def training_pairs(pairs: pd.DataFrame, requests: pd.DataFrame, min_users: int) -> pd.DataFrame:
    """Each pair once, however often it was repeated, and only towards a request that works."""
    proven = _proven(requests, NO_FOLD, min_users)
    usable = pairs[pairs.worked & (pairs.source.str.len() <= MAX_REQUEST_LENGTH)]
    usable = usable.drop_duplicates(["source_key", "target_key"])
    return usable[["source", "target_key"]].merge(proven, left_on="target_key", right_on="key")


def recurring_failures(requests: pd.DataFrame, min_users: int, limit: int) -> pd.DataFrame:
    everyone = requests[requests.without_fold == NO_FOLD]
    failing = everyone[(everyone.failed_users >= min_users) & (everyone.failure_rate >= 0.5)]
    failing = failing[failing.text.str.len() <= MAX_REQUEST_LENGTH]
    return failing.sort_values(["failed_users", "key"], ascending=[False, True]).head(limit)


def supported(
    proposals: pd.DataFrame, pairs: pd.DataFrame, requests: pd.DataFrame, fold: int, min_users: int
) -> pd.DataFrame:
    """The proposals that stand without the sessions of `fold`.

    One that merely repeats a pair needs several users behind that pair. A new one may use only
    words from requests that worked for several users.
    """
    requests_left = requests[requests.without_fold == fold]
    recurring = set(requests_left.key[requests_left.failed_users >= min_users])
    vocabulary = {word for text in _proven(requests, fold, min_users).text for word in words(text)}
    taught = set(zip(pairs.source_key, pairs.target_key, strict=True))
    users = pairs[pairs.fold != fold].groupby(["source_key", "target_key"]).speaker.nunique()

    def stands(key: str, text: str) -> bool:
        pair = key, request_key(text)
        is_backed = pair not in taught or users.get(pair, 0) >= min_users
        return key in recurring and key != pair[1] and is_backed and vocabulary >= set(words(text))

    return proposals.loc[list(map(stands, proposals.key, proposals.text))]


def _proven(requests: pd.DataFrame, fold: int, min_users: int) -> pd.DataFrame:
    return requests[(requests.without_fold == fold) & (requests.worked_users >= min_users)]

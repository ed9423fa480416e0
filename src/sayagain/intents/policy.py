"""Which action each situation calls for, and which requests an action turns into examples."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

ACTIONS = ("add_example", "find_intent", "new_intent", "more_examples", "poor_answer")
NOTHING = "nothing"
Policy = Mapping[str, str]

# The paper's Figure 3. It leaves open when to look for more examples.
PUBLISHED: Policy = {
    "sure_approved": NOTHING,
    "sure_unrated": NOTHING,
    "sure_disapproved": "find_intent",
    "sure_disapproved_after_reading": "poor_answer",
    "unsure_approved": "add_example",
    "unsure_unrated": "more_examples",
    "unsure_disapproved": "new_intent",
}
# The less that users said, the surer the classifier must be. A request that is no part of a new
# intent needs the right one of the old.
MIN_CERTAINTY = {"add_example": 0.5, "find_intent": 0.8, "new_intent": 0.8, "more_examples": 0.98}
# A request less familiar than this may belong to no intent, however clear the nearest one's lead.
MIN_FAMILIARITY = 0.05
MAX_MORE_EXAMPLES = 5


def situations(requests: pd.DataFrame) -> pd.Series:
    sure = np.where(requests.is_sure, "sure_", "unsure_").astype(object)
    feedback = requests.sign.map({1: "approved", 0: "unrated", -1: "disapproved"}).astype(object)
    was_read = requests.is_sure & (requests.sign < 0) & requests.stayed
    return (sure + feedback).mask(was_read, "sure_disapproved_after_reading")


def automatic(requests: pd.DataFrame, actions: pd.Series, min_users: int) -> pd.DataFrame:
    """Those that need no person to become an example of their `best` intent, most useful first."""
    is_clear = (requests.certainty >= actions.map(MIN_CERTAINTY)) & (requests.backers >= min_users)
    agrees = requests.best == requests.intent
    is_confirmed = agrees & (requests.sign > 0)
    is_clear &= is_confirmed | (requests.familiarity >= MIN_FAMILIARITY)
    is_clear &= is_confirmed | (actions != "add_example")
    is_clear &= (requests.sign != 0) | (actions == "more_examples")
    is_clear &= ~agrees | (requests.sign >= 0)
    # What the assistant got wrong teaches most, then what it was least sure of.
    clear = requests.assign(action=actions, need=1 - requests.confidence * agrees)[is_clear]
    clear = clear.sort_values(["users", "need"], ascending=False, kind="stable")
    is_more = clear.action == "more_examples"
    return clear[~is_more | (is_more.groupby(clear.best).cumsum() <= MAX_MORE_EXAMPLES)]

"""Ratings, dwell and the interpreter's label, as one figure from -1 to 1."""

import numpy as np
import pandas as pd

# A rating outweighs the other two together.
WEIGHTS = pd.Series({"rating": 0.75, "stay": 0.25, "success": 0.25})
# Nearer to 0, feedback says nothing.
MIN_FEEDBACK = 0.2


def signals(votes: pd.DataFrame, min_dwell_seconds: float) -> pd.DataFrame:
    """The three, each from -1 to 1, and NaN where it is missing."""
    share = votes.dwell_seconds.astype(float) / min_dwell_seconds
    return pd.DataFrame(
        {
            "rating": votes.rating.astype(float),
            "stay": (share - 1).mask(share >= 1, 1),
            "success": 1 - 2 * votes.defect_probability.astype(float),
        }
    )


def combine(given: pd.DataFrame) -> pd.Series:
    return (given[WEIGHTS.index] * WEIGHTS).sum(axis=1).clip(-1, 1)


def sign(feedback: pd.Series) -> pd.Series:
    return np.sign(feedback).where(feedback.abs() >= MIN_FEEDBACK, 0)

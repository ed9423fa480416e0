"""Unprompted feedback: a prompt follow-up whose sentiment is unusual for this log.

An isolation forest says what is unusual. Sentiment has two dimensions and a fixed range, so the
forest is stored as a table of its answers, and labelling needs neither scikit-learn nor a pickle.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from sayagain.interpreter.remarks import REMARKS
from sayagain.interpreter.signals import Sessions, take
from sayagain.text.encoder import Encoder

MAX_DELAY_SECONDS = 60
BINS = {"low": 0.0, "medium": 0.31, "high": 0.63}
MIN_FOLLOW_UPS = 50
# A log without any feedback has outliers too. Closer to 0 than this, a remark has no polarity.
MIN_SATISFACTION = 0.75

_STEP = 0.05
_AXIS = np.arange(-3, 3 + _STEP / 2, _STEP)


@dataclass(frozen=True)
class FeedbackDetector:
    probe: np.ndarray
    """From a sentence vector to valence and satisfaction."""
    confidence: np.ndarray
    """By source (text, measured), valence and satisfaction; NaN where nothing is unusual."""

    @classmethod
    def learn(cls, sessions: Sessions, said: np.ndarray, encoder: Encoder, share: float) -> Self:
        probe = _fit_probe(encoder, said[~sessions.turns.text.duplicated().to_numpy()])
        sentiment, source = _sentiment(sessions.turns, said, probe)
        follow_ups = (rows := _follow_ups(sessions))[rows >= 0]
        samples = (sentiment[follow_ups][source[follow_ups] == each] for each in (0, 1))
        return cls(probe, np.stack([_tabulate_forest(sample, share) for sample in samples]))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **asdict(self))

    def detect(self, sessions: Sessions, said: np.ndarray) -> pd.DataFrame:
        """The feedback on each turn, which its follow-up gives."""
        sentiment, source = _sentiment(sessions.turns, said, self.probe)
        valence, satisfaction = sentiment.T
        confidence = self.confidence[source, _cell(valence), _cell(satisfaction)]
        confidence[abs(satisfaction) < MIN_SATISFACTION] = np.nan
        polarity = np.where(np.isnan(confidence), 0, np.sign(satisfaction))
        rows = _follow_ups(sessions)
        return pd.DataFrame(
            {
                "polarity": take(polarity, rows),
                "confidence": take(confidence, rows),
                "satisfaction": take(satisfaction, rows),
                "own_satisfaction": satisfaction,
            }
        )


def confidence_bins(confidence: pd.Series) -> pd.Series:
    bins = pd.cut(confidence, [*BINS.values(), np.inf], right=False, labels=list(BINS))
    return bins.astype("string")


def _follow_ups(sessions: Sessions) -> np.ndarray:
    """Without timestamps, the next turn of the session counts."""
    following = sessions.neighbour(1)
    return np.where(sessions.seconds_to(following) > MAX_DELAY_SECONDS, -1, following)


def _sentiment(turns: pd.DataFrame, said: np.ndarray, probe: np.ndarray) -> tuple[np.ndarray, ...]:
    """What the platform measured, if anything. One of its two scores can stand in for the other."""
    valence, satisfaction = turns.valence.astype(float), turns.satisfaction.astype(float)
    measured = np.c_[valence.fillna(satisfaction), satisfaction.fillna(valence)]
    is_measured = ~np.isnan(measured[:, 0])
    sentiment = np.where(is_measured[:, None], measured, said @ probe)
    return sentiment.clip(-3, 3), is_measured.astype(int)


def _fit_probe(encoder: Encoder, background: np.ndarray) -> np.ndarray:
    """Ridge regression. The log's own texts, mostly plain requests, pull towards neutral."""
    remarks, scores = encoder.encode(list(REMARKS)), np.array(list(REMARKS.values()))
    spread = background.T @ background * (len(remarks) / max(len(background), len(remarks)))
    gram = remarks.T @ remarks + spread + 0.3 * np.eye(encoder.width)
    return np.linalg.solve(gram, remarks.T @ scores).astype(np.float32)


def _tabulate_forest(sample: np.ndarray, share: float) -> np.ndarray:
    from sklearn.ensemble import IsolationForest

    shape = (len(_AXIS), len(_AXIS))
    if len(sample) < MIN_FOLLOW_UPS:
        return np.full(shape, np.nan, np.float32)
    forest = IsolationForest(contamination=share, random_state=0).fit(sample)
    grid = np.stack(np.meshgrid(_AXIS, _AXIS, indexing="ij"), axis=-1).reshape(-1, 2)
    anomaly = -forest.decision_function(grid)
    strongest = max(-forest.decision_function(sample).min(), 1e-9)
    confidence = np.where(anomaly > 0, np.minimum(anomaly / strongest, 1), np.nan)
    return confidence.reshape(shape).astype(np.float32)


def _cell(scores: np.ndarray) -> np.ndarray:
    return np.rint((scores + 3) / _STEP).astype(int)

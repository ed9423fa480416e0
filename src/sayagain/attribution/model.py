"""A trained attributor, run from its exported files."""

from pathlib import Path

import pandas as pd

from sayagain.attribution.attributor import Attributor
from sayagain.interpreter.labels import signals_of
from sayagain.logs.sources import audio_root

WEIGHTS = "weights.json"


def with_audio(signals: pd.DataFrame, turns: pd.DataFrame, folder: Path, logs: str) -> pd.DataFrame:
    """Add what the listener in `folder`, if any, hears."""
    if not (folder / "listener.onnx").exists() or turns.audio.isna().all():
        return signals
    from sayagain.attribution.listener import Listener

    return signals.join(Listener(folder).signals(turns, audio_root(logs)))


def find_causes(folder: Path, labelled: pd.DataFrame, logs: str) -> pd.DataFrame:
    """The causes of the defects among turns that carry their labels and signals."""
    defects = labelled[labelled.defect]
    signals = with_audio(signals_of(defects), defects, folder, logs)
    return Attributor.load(folder / WEIGHTS).attribute(signals, defects)

"""The train_attributor stage."""

import pandas as pd

from sayagain.attribution.attributor import Attributor
from sayagain.attribution.model import WEIGHTS, with_audio
from sayagain.interpreter.labels import LABELLED_TURNS, signals_of
from sayagain.logs.tables import connect, frame
from sayagain.workspace import Workspace
from sayagain.workspace.stage import Result, run_stage


def train_attributor(workspace: Workspace) -> Result:
    settings, folder = workspace.settings, workspace.attributor
    with connect(
        turns=workspace.turns, labels=workspace.labels, annotations=workspace.annotations
    ) as db:
        known = frame(
            db,
            f"""SELECT labelled.* EXCLUDE (defect), a.defect, cause, transcript, weight
                FROM ({LABELLED_TURNS}) labelled JOIN annotations a USING (turn_id)
                ORDER BY turn_id""",
        )
        has_audio = bool(db.sql("FROM turns WHERE audio IS NOT NULL LIMIT 1").fetchall())
    if has_audio and settings.attribution.audio_model:
        from .listener import export_listener

        export_listener(settings.attribution.audio_model, folder)
    signals = with_audio(signals_of(known), known, folder, workspace.locate(settings.logs.path))
    Attributor.fit(signals, known).save(folder / WEIGHTS)

    blamed = known.defect & known.cause.notna()
    heard = int(signals.get("audio_seconds", pd.Series()).count())
    return Result(
        f"learned from {blamed.sum():,} causes and {known.transcript.count():,} transcripts",
        metrics={
            "causes": int(blamed.sum()),
            "transcripts": int(known.transcript.count()),
            "clips_heard": heard,
            "clips_not_heard": int(known.audio.count()) - heard,
            "cross_validated_accuracy": _accuracy(signals, known, blamed & (known.weight > 0)),
        },
    )


def _accuracy(signals: pd.DataFrame, known: pd.DataFrame, scored: pd.Series) -> float | None:
    right = 0.0
    for fold, held_out in known[scored].groupby("fold"):
        attributor = Attributor.fit(signals[known.fold != fold], known[known.fold != fold])
        causes = attributor.attribute(signals.loc[held_out.index], held_out).cause
        right += held_out.weight[causes == held_out.cause].sum()
    return round(right / known.weight[scored].sum(), 4) if scored.any() else None


if __name__ == "__main__":
    run_stage("train_attributor", train_attributor)

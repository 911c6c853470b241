"""The sentences under a table that say how its figures were made."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from crc3d.experiments.trials import Trial


def caption(trials: Sequence[Trial]) -> str:
    parts = (_protocol, _data, _face_model, _projection)
    return " ".join(dict.fromkeys(text for part in parts for t in trials if (text := part(t))))


def listing(names: Iterable[str], most: int = 8) -> str:
    """'a, b and c', cut short after `most`."""
    names = list(dict.fromkeys(names))
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _protocol(trial: Trial) -> str:
    settings, repeats = trial.settings, len(trial.splits)
    if settings.split == "first":
        return "Accuracy in per cent; each person's first images train."
    spread = f"mean±std over {repeats} {settings.split} splits"
    if repeats == 1:
        spread = f"one {settings.split} split"
    return f"Accuracy in per cent, {spread} (seed {settings.seed})."


def _data(trial: Trial) -> str:
    faces, dataset = trial.faces, trial.settings.dataset
    size = f"{len(faces.photos)} images of {len(faces.subjects)} people"
    return " ".join([f"{dataset.name}: {faces.origin}, {size}.", *faces.notes])


def _face_model(trial: Trial) -> str:
    settings = trial.settings
    if not settings.uses_3d:
        return ""
    model = Path(settings.face_model).name
    return f"Face model: {model}; landmarks: {settings.landmarks.detector}."


def _projection(trial: Trial) -> str:
    pca = trial.settings.pca
    return f"{trial.settings.method.label} uses up to {pca} PCA directions." if pca else ""

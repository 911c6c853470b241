"""From settings to trials: load each data set once, and settle what depends on its content."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from crc3d.data.digests import digest_of
from crc3d.data.faces import FaceSet
from crc3d.data.loading import load_faces
from crc3d.errors import UsageError, unknown
from crc3d.experiments.compose import Variant
from crc3d.experiments.fixed_splits import field_values, filtered_split, read_splits, role_filters
from crc3d.experiments.settings import Settings
from crc3d.experiments.splits import Split, draw_split
from crc3d.experiments.trials import Trial

# For a set that names no size: the side of an aligned view, and the longer side of a raw one.
FRAME_SIDE = 64
RAW_SIDE = 56


def plan_trials(
    variants: Sequence[Variant], loaded: dict[str, FaceSet] | None = None
) -> list[Trial]:
    """`loaded` keeps the data sets from one call to the next."""
    loaded = {} if loaded is None else loaded
    trials = []
    for variant in variants:
        settings = variant.settings
        key = digest_of(settings.dataset, settings.duplicates)
        if key not in loaded:
            loaded[key] = load_faces(settings.dataset, settings.duplicates == "keep")
        faces = loaded[key]
        if faces.holds_vectors and settings.uses_3d:
            if variant.optional:
                continue
            raise UsageError(f"{settings.method.label} needs images, not vectors. Try method=crc.")
        if settings.group_by:
            field_values(faces.photos, settings.group_by)
        for settled, splits in _with_splits(_with_frame(settings, faces), faces):
            trials.append(Trial(settled, variant.swept, faces, splits))
    return trials


def _with_frame(settings: Settings, faces: FaceSet) -> Settings:
    frame = settings.frame
    if frame.height and frame.width:
        return settings
    size = np.array([FRAME_SIDE, FRAME_SIDE])
    if not (settings.uses_3d or faces.holds_vectors):
        usual = np.median([photo.shape for photo in faces.photos], axis=0)
        size = np.maximum(np.rint(usual * min(1, RAW_SIDE / usual.max())), 1)
    height, width = frame.height or int(size[0]), frame.width or int(size[1])
    return replace(settings, frame=replace(frame, height=height, width=width))


def _with_splits(settings: Settings, faces: FaceSet) -> Iterator[tuple[Settings, list[Split]]]:
    """The settings at each theta, with its splits."""
    kind, filters = settings.split, None
    if settings.gallery or settings.probe:
        filters = settings.gallery, settings.probe
    elif kind == "fixed" or not (kind or settings.theta):
        filters = role_filters(faces)
    kind = kind or ("fixed" if filters else "per-subject")

    if kind == "fixed":
        if not filters:
            raise UsageError("split=fixed needs a role column, or a filter like gallery.shot=1.")
        split = filtered_split(faces, *filters)
        theta = int(np.bincount(faces.labels[split.train]).max())
        if settings.theta not in (None, theta):
            raise UsageError(
                f"The fixed gallery has theta={theta}. For drawn splits, add split=per-subject."
            )
        yield (
            replace(settings, theta=theta, split=kind, gallery=filters[0], probe=filters[1]),
            [split],
        )
    elif settings.reads_splits:
        stored = read_splits(Path(kind).expanduser(), faces)
        for theta in [settings.theta] if settings.theta else stored:
            if theta not in stored:
                raise unknown(f"theta in {kind}:", str(theta), map(str, stored))
            yield replace(settings, theta=theta), stored[theta]
    else:
        repeats = range(1 if kind == "first" else settings.repeats)
        for theta in [settings.theta] if settings.theta else settings.dataset.thetas:
            splits = [draw_split(faces.labels, theta, kind, settings.seed, r) for r in repeats]
            yield replace(settings, theta=theta, split=kind), splits

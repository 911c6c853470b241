"""Each stage of the work on one colour photo, small and large."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import crc3d
from benchmarks import photos
from benchmarks.measuring import Bench, Unavailable
from benchmarks.models import require_detector, require_file
from benchmarks.tables import Row, duration, not_measured
from crc3d.config.arguments import parse_arguments
from crc3d.config.compose import dataset_spec, method_spec
from crc3d.config.plugins import instantiate
from crc3d.config.specs import CORRUPTIONS, CorruptionSpec
from crc3d.data.faces import Photo
from crc3d.data.images import pixel_digest, read_image, to_grey
from crc3d.experiments.corruption import corrupted
from crc3d.face.head import Head
from crc3d.face.landmarkers.mesh import Mesh
from crc3d.face.model import load_face_model
from crc3d.face.model_files import locate_face_model
from crc3d.face.warp import warp_for
from crc3d.features.dlib_embedding import WEIGHTS
from crc3d.method.describing import Describer

Stages = dict[str, Callable[[], object]]
DETECT, EMBED, DEEP = (
    "Detect and find landmarks",
    "`features=dlib`",
    "Describe a fitted face for `deep-crc`",
)
FIND = "`crc3d.find_faces`, from the file"
NEEDS: Stages = {
    FIND: require_detector,
    DETECT: require_detector,
    EMBED: partial(require_file, WEIGHTS.name),
    DEEP: partial(require_file, WEIGHTS.name),
}


def rows(bench: Bench) -> Iterator[Row]:
    sizes = [photos.SMALL, bench.sized(photos.LARGE, (800, 600))]
    columns = {f"{w:,} x {h:,}": _stages(photos.portrait(bench, (w, h))) for w, h in sizes}
    for name in next(iter(columns.values())):
        try:
            NEEDS.get(name, lambda: None)()
        except Unavailable as reason:
            yield not_measured(name, reason)
            continue
        cells = {"Stage": name}
        for size, stages in columns.items():
            result = stages[name]()  # also loads the model
            if name == DETECT and not result:
                raise ValueError(f"No face was found in the {size} photo.")
            cells[size] = duration(bench.best(stages[name])[0])
        yield Row("Stages of one photo", cells)
    yield not_measured("`features=onnx`, `landmarks=fan`", "The time is that of your network.")


def _describer(*arguments: str) -> Describer:
    return Describer.of(method_spec(parse_arguments(arguments), "orl"), dataset_spec("orl"))


def _stages(portrait: photos.Portrait) -> Stages:
    image, landmarks = read_image(portrait.file), portrait.face.landmarks
    grey, model = to_grey(image), load_face_model(locate_face_model("builtin"))
    methods = {name: _describer(f"method={name}") for name in ("3dpd-crc", "h-crc", "frontal-crc")}
    fan, plain, ours = methods.values()
    deep, blocks = _describer("method=deep-crc"), _describer("method=h-crc", "histogram=blocks")
    head = Head(grey, landmarks, model)
    small, frontal = head.posed(plain.views.frame, [0]), head.posed(ours.views.frame, [0])
    chip = Head(image, landmarks, model).turned(deep.views.frame, [0])
    warp, photo = warp_for(model, ours.views.frame), Photo("", "", image, pixel_digest(image))
    yaws = [side * yaw for yaw in fan.views.augment.yaws for side in (-1, 1)]
    shifts = itertools.count(1e-3, 1e-3)
    stages: Stages = {
        "Decode JPEG": partial(read_image, portrait.file),
        "Digest": partial(pixel_digest, image),
        "To grey": partial(to_grey, image),
        DETECT: partial(Mesh(), image),
        # A face that was just fitted is remembered, so each call moves it a little.
        "Fit": lambda: model.fit(landmarks + next(shifts)),
        "Frontal view": partial(head.posed, ours.views.frame, [0]),
        f"{len(yaws)} turned views": partial(head.turned, fan.views.frame, yaws),
        "Warp": partial(warp, frontal[0], head.fit, landmarks, ours.views.augment.warp),
        "`features=pixels`": partial(instantiate(plain.features), small),
        "`features=gradients`": partial(instantiate(ours.features), frontal),
        EMBED: partial(instantiate(deep.features), chip),
        "`histogram=global`": partial(instantiate(plain.histogram), small),
        "`histogram=blocks`": partial(instantiate(blocks.histogram), small),
    }
    halves = _describer("method=pose-crc")
    views, _ = halves.views(grey, None, portrait.face, True)
    stages["6 turned halves"] = partial(halves.views, grey, None, portrait.face, True)
    stages["`features=half-gradients`"] = partial(instantiate(halves.features), views)
    for kind in CORRUPTIONS:
        stages[f"`corrupt={kind}`"] = corrupted(photo, CorruptionSpec(kind), 0).read
    stages[FIND] = partial(crc3d.find_faces, portrait.file)
    methods |= {"pose-crc": halves, "deep-crc": deep}
    for name, describer in methods.items():
        stages[f"Describe a fitted face for `{name}`"] = partial(
            describer.describe, photo, portrait.face, True
        )
    return stages

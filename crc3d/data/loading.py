"""From a data set's settings to its photos."""

from crc3d.data.faces import FaceSet, Photo
from crc3d.data.images import pixel_digest
from crc3d.data.orl import FILE_NAMES, orl_images
from crc3d.data.spec import DatasetSpec


def load_faces(spec: DatasetSpec) -> FaceSet:
    photos = [
        Photo(name, name.split("/")[0], image, pixel_digest(image))
        for name, image in zip(FILE_NAMES, orl_images(), strict=True)
    ]
    return FaceSet(photos, "the original images")

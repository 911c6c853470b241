"""The gallery's peer: what one would write with dlib alone.

    python plain_dlib.py PREDICTOR NETWORK KNOWN.npz PHOTO...

It finds faces by HOG with one upsampling, aligns each by five landmarks, and embeds it. With no
KNOWN.npz yet, it enrols each photo's largest face under the name of its folder. Otherwise it prints
the name of that face, and matches the others too.
"""

import sys
from pathlib import Path

import dlib
import numpy as np

SAME_PERSON = 0.6  # dlib's own threshold


def main(predictor: str, network: str, gallery: str, *photos: str) -> None:
    detect = dlib.get_frontal_face_detector()
    mark, embedder = dlib.shape_predictor(predictor), dlib.face_recognition_model_v1(network)

    def faces(photo: str) -> list[np.ndarray]:
        image = dlib.load_rgb_image(photo)
        boxes = sorted(detect(image, 1), key=lambda box: -box.area())
        return [np.array(embedder.compute_face_descriptor(image, mark(image, b))) for b in boxes]

    if not Path(gallery).exists():
        known = {Path(photo).parent.name: found[0] for photo in photos if (found := faces(photo))}
        np.savez(gallery, names=list(known), vectors=list(known.values()))
        return
    with np.load(gallery) as stored:
        names, vectors = stored["names"], stored["vectors"]
    for photo in photos:
        distances = [np.linalg.norm(vectors - face, axis=1) for face in faces(photo)]
        is_known = distances and distances[0].min() < SAME_PERSON
        print(names[distances[0].argmin()] if is_known else "unknown")


if __name__ == "__main__":
    main(*sys.argv[1:])

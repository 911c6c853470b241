"""The 128 numbers by which dlib's network describes a face."""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from crc3d.errors import UsageError
from crc3d.features.dlib_network import SIDE, to_onnx
from crc3d.runtime.networks import converted, open_session
from crc3d.runtime.threads import map_query_blocks
from crc3d.storage.downloads import Download

WEIGHTS = Download(
    "dlib_face_recognition_resnet_model_v1.dat",
    "https://dlib.net/files/dlib_face_recognition_resnet_model_v1.dat.bz2",
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
)
BATCH = 16


class DlibEmbedding:
    """What dlib's `compute_face_descriptor` gives for each view, taken as a face chip.

    Views are uint8, (n, 150, 150) grey or (n, 150, 150, 3) RGB. The result is (n, 128) float32.
    """

    colour = True

    def prepare(self) -> None:
        """Find or download the network's weights, and verify them."""
        WEIGHTS.locate()

    @cached_property
    def _session(self) -> Any:
        return _session(WEIGHTS.locate())

    def __getstate__(self) -> dict[str, Any]:
        return {}  # A session cannot be pickled.

    def __call__(self, views: np.ndarray) -> np.ndarray:
        height, width = views.shape[1:3]
        if (height, width) != (SIDE, SIDE):
            raise UsageError(
                f"dlib's network takes views of {SIDE}x{SIDE} pixels, not {height}x{width}. "
                f"Set frame.height={SIDE} frame.width={SIDE}."
            )
        session = self._session

        def embedded(views: np.ndarray) -> np.ndarray:
            planes = views.reshape(len(views), SIDE, SIDE, -1).transpose(0, 3, 1, 2)
            planes = np.broadcast_to(planes, (len(views), 3, SIDE, SIDE))
            batches = (planes[start : start + BATCH] for start in range(0, len(views), BATCH))
            inputs = ({"input": np.ascontiguousarray(batch, np.float32)} for batch in batches)
            return np.concatenate([session.run(None, each)[0] for each in inputs])

        is_many = len(views) > BATCH
        return np.concatenate(map_query_blocks(embedded, views)) if is_many else embedded(views)


@lru_cache(maxsize=1)
def _session(path: Path) -> Any:
    """On one thread: the network is small, so threads gain more by taking a photo each."""
    return open_session(converted(to_onnx, path), threads=1)

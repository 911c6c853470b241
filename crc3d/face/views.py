"""The views of one photo that a method describes: aligned, turned, frontal, or in halves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from crc3d.data.images import Box
from crc3d.face.frame import Frame, resized_crop
from crc3d.face.landmarks import Face
from crc3d.face.model_files import ModelFiles

if TYPE_CHECKING:
    from crc3d.face.model import FaceModel


@dataclass
class AugmentSpec:
    """Which views a photo gives: the `augment` keys of a method."""

    pose: str = "raw"
    # Training images are also rendered at each of these yaws, to both sides. With the pose
    # "halves", each half of every photo is rendered at these, towards its own side.
    yaws: list[float] = field(default_factory=list)
    # Each view also counts as its mirror image. A query is the mean of the two descriptions.
    mirror: bool = False
    # The share of the way that a frontal view or a half is bent towards the mean face.
    warp: float = 0.0
    # Give a photo without landmarks the mean face, where the data set's own frame puts a face.
    inset: bool = False


@dataclass(frozen=True)
class Views:
    """Makes a photo's views. With no `model`, or no face, there is only the resized box."""

    frame: Frame
    augment: AugmentSpec
    model: ModelFiles | None
    # Where a face usually lies in its box, if photos without landmarks get the mean face.
    usual: Frame | None = None
    # Keep each photo's own box in place of the frame, to match queries that have no landmarks.
    unaligned: bool = False

    @property
    def per_photo(self) -> int:
        """The number of views of a training photo that share a dictionary."""
        if self.augment.pose == "halves":
            return 2
        return (1 + 2 * len(self.augment.yaws)) * (1 + self.augment.mirror)

    @property
    def augments(self) -> bool:
        """Whether a training photo has views that a query lacks."""
        return bool(self.augment.yaws) and self.augment.pose != "halves"

    @property
    def assumes_face(self) -> bool:
        """Whether a photo with no face is fitted all the same, and so needs no unaligned views."""
        return self.usual is not None

    def __call__(
        self, image: np.ndarray, box: Box | None, face: Face | None, training: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """uint8 (n, height, width) from a grey image, and (n, height, width, 3) from an RGB one.

        The photo's own view is first. In `training`, each yaw follows to the left and the right.
        Then come the mirror images, in the same order. Halves are as `half_views` gives them, and
        they alone come with poses.
        """
        box_or_all = box or Box(0, 0, image.shape[1], image.shape[0])
        turns = [side * yaw for yaw in self.augment.yaws for side in (-1, 1)] if training else []
        if self.model is None or not (face or self.usual) or (self.unaligned and not turns):
            views = resized_crop(image, box, self.frame.height, self.frame.width)[None]
        else:
            # numba and eos take a second to load, and a finished command needs neither.
            from crc3d.face.halves import half_views, usual_face
            from crc3d.face.model import load_face_model

            model = load_face_model(self.model)
            face = face or usual_face(model, self.usual or self.frame, box_or_all)
            if self.augment.pose == "halves":
                return half_views(
                    image, face, model, self.frame, self.augment.yaws, self.augment.warp
                )
            views = self._whole(image, box_or_all, face, model, turns)
        return np.concatenate([views, views[:, :, ::-1]]) if self.augment.mirror else views, None

    def _whole(
        self, image: np.ndarray, box: Box, face: Face, model: FaceModel, turns: Sequence[float]
    ) -> np.ndarray:
        from crc3d.face.head import Head

        head = Head(image, face, model)
        if self.unaligned:
            crop = resized_crop(image, box, self.frame.height, self.frame.width)
            return np.concatenate([crop[None], head.turned_in_box(self.frame, turns, box)])
        if self.augment.pose != "frontal":
            return head.turned(self.frame, [0.0, *turns])
        views = head.posed(self.frame, [0.0, *turns])
        if self.augment.warp:
            from crc3d.face.warp import warp_for

            warp = warp_for(model, self.frame)
            views[0] = warp(views[0], head.fit, face.landmarks, self.augment.warp)
        return views

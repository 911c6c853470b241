"""Where a face is put in an output image."""

from dataclasses import dataclass

from crc3d.errors import UsageError


@dataclass(frozen=True)
class Frame:
    """An image size, and the one place in it for every face, real or virtual.

    `eye_span` is the distance between the frontal face's outer eye corners, as a share of the
    width. `eye_row` is the eyes' distance from the top, as a share of the height.
    """

    height: int
    width: int
    eye_span: float
    eye_row: float

    def __post_init__(self) -> None:
        if min(self.height, self.width) < 1:
            raise UsageError(f"A frame needs at least 1x1 pixels, not {self.height}x{self.width}.")
        if not 0.1 <= self.eye_span <= 2:
            raise UsageError(f"eye_span must be from 0.1 to 2, not {self.eye_span}.")
        if not 0 <= self.eye_row <= 1:
            raise UsageError(f"eye_row must be from 0 to 1, not {self.eye_row}.")

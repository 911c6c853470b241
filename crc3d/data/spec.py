"""What a file in `configs/dataset/` says."""

from dataclasses import dataclass, field


@dataclass
class DatasetSpec:
    name: str = "faces"
    # The set's name in the papers' tables, if its figures apply to this subset.
    published: str | None = None
    path: str | None = None

    thetas: list[int] = field(default_factory=lambda: [1])
    repeats: int = 10

    height: int = 64
    width: int = 64
    eye_span: float = 0.65
    eye_row: float = 0.38
    # Each yaw, in degrees, is rendered to both sides.
    fan: list[float] = field(default_factory=lambda: [4, 8, 12, 16, 20])

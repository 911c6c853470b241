"""A table of accuracies, apart from how it is shown."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Cell:
    """Per cent. `std` is the sample standard deviation over splits; one split has none."""

    mean: float
    std: float | None = None
    published: float | None = None

    @classmethod
    def of(cls, accuracies: np.ndarray, published: float | None = None) -> Self:
        std = float(np.std(accuracies, ddof=1)) if len(accuracies) > 1 else None
        return cls(float(np.mean(accuracies)), std, published)

    @property
    def ours(self) -> str:
        return f"{self.mean:.1f}" + ("" if self.std is None else f"±{self.std:.1f}")

    def __str__(self) -> str:
        return self.ours + ("" if self.published is None else f" ({self.published:.1f})")


@dataclass
class Table:
    """`rows` maps a row's label to its cells, by column."""

    title: str
    corner: str
    caption: str = ""
    rows: dict[str, dict[str, Cell]] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for cells in self.rows.values() for column in cells))

    def text_rows(self) -> list[list[str]]:
        """The header, then each row."""
        columns = self.columns
        return [[self.corner, *columns]] + [
            [label, *(str(cells.get(column, "")) for column in columns)]
            for label, cells in self.rows.items()
        ]

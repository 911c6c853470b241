"""The keys under dataset.mat. Each settles something that a .mat file can leave open."""

from dataclasses import dataclass


@dataclass
class MatOptions:
    # [rows, columns] of a flattened image, or [rows, columns, 3].
    shape: list[int] | None = None
    # F: flattened column by column, as MATLAB does. C: row by row.
    order: str | None = None
    # The names of the variables.
    images: str | None = None
    labels: str | None = None
    # Where the samples lie: rows or columns of a matrix, first or last axis of a stack.
    samples: str | None = None
    # The samples are features, not pixels.
    vectors: bool = False

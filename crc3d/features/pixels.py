"""Grey levels as they are."""

import numpy as np


class Pixels:
    """Like every feature, maps views of shape (n, rows, columns) to vectors of shape (n, d)."""

    def __call__(self, views: np.ndarray) -> np.ndarray:
        return views.reshape(len(views), -1)

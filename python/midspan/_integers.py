"""Integer rows as float64 rows with the same distances.

float64 rounds integers from 2^53 on, which can be all that two close ones differ by. Such a column
is moved to its median first, which changes no difference.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from midspan._arrays import EXACT_INTEGERS, PIECE

# If no gap between neighbours changes by a larger share, no difference or distance does. It is a
# tenth of float64's bound.
_TOLERANCE = 1e-13


def _minus(a: NDArray[Any], b: NDArray[Any]) -> Any:
    """a - b, rounded once. The unsigned difference cannot overflow."""
    size = np.maximum(a, b).astype(np.uint64) - np.minimum(a, b).astype(np.uint64)
    return np.where(a < b, -1.0, 1.0) * size.astype(np.float64)


def _keeps_gaps(rounded: NDArray[Any], gaps: NDArray[Any]) -> Any:
    return (abs(np.diff(rounded, axis=0) - gaps) <= _TOLERANCE * gaps).all(axis=0)


def _large_columns(columns: NDArray[Any], first: int, p: float) -> NDArray[np.float64]:
    order = columns.argsort(axis=0)
    ascending = np.take_along_axis(columns, order, axis=0)
    gaps = _minus(ascending[1:], ascending[:-1])
    values = np.zeros(columns.shape)
    if p == 0:  # Only equality counts, which ranks keep.
        values[1:] = np.cumsum(gaps > 0, axis=0)
    else:
        values[:] = _minus(ascending, ascending[len(columns) // 2])
        values = np.where(_keeps_gaps(values, gaps), values, ascending.astype(np.float64))
        if not (kept := _keeps_gaps(values, gaps)).all():
            raise ValueError(
                f"column {first + kept.argmin()} of x has integers too far apart for float64 to "
                "keep the differences of the close ones; to round them, pass numpy.array(x, float)"
            )
    result = np.empty(columns.shape)
    np.put_along_axis(result, order, values, axis=0)
    return result


def as_float64(x: NDArray[Any], p: float) -> NDArray[np.float64]:
    """It converts in pieces, so that Ctrl-C gets a turn."""
    result = np.empty(x.shape)
    large = np.zeros(x.shape[1], bool)
    rows = max(PIECE // max(x.shape[1], 1), 1)
    for i in range(0, x.shape[0], rows):
        for j in range(0, x.shape[1], PIECE):
            piece = result[i : i + rows, j : j + PIECE]
            piece[:] = x[i : i + rows, j : j + PIECE]
            if x.itemsize == 8 and max(piece.max(), -piece.min()) >= EXACT_INTEGERS:
                large[j : j + PIECE] |= (abs(piece) >= EXACT_INTEGERS).any(axis=0)
    width = max(PIECE // max(x.shape[0], 1), 1)
    for j in range(0, x.shape[1], width):
        if large[j : j + width].any():
            result[:, j : j + width] = _large_columns(x[:, j : j + width], j, p)
    return result

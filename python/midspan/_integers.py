"""Integer rows as float64 rows with the same distances.

float64 rounds integers from 2^53 on, which can be all that two close ones differ by. For a norm,
such a column is moved to its median first, which changes no difference.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from midspan._arrays import EXACT_INTEGERS, PIECE

# If no gap between neighbours changes by a larger share, no difference or distance does. It is a
# tenth of float64's bound.
_TOLERANCE = 1e-13

_CHANGED_BY_A_SHIFT = ("cosine", "correlation", "braycurtis", "canberra")


def _as_matrix(x: NDArray[Any]) -> NDArray[Any]:
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def cast_in_pieces(x: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Ctrl-C gets a turn after each piece."""
    result = np.empty(x.shape, dtype)
    source, target = _as_matrix(x), _as_matrix(result)
    rows = max(PIECE // max(x.shape[-1], 1), 1)
    for i in range(0, len(source), rows):
        for j in range(0, x.shape[-1], PIECE):
            target[i : i + rows, j : j + PIECE] = source[i : i + rows, j : j + PIECE]
    return result


def _is_wide_integer(x: NDArray[Any]) -> bool:
    return x.dtype.kind in "iu" and x.itemsize == 8


def _lost(x: NDArray[Any], rounded: NDArray[Any]) -> Any:
    """x - rounded, exactly."""
    if not _is_wide_integer(x):
        return np.zeros(x.shape)
    low = x & 0xFFFFFFFF
    return ((x - low).astype(np.float64) - rounded) + low


@np.errstate(invalid="ignore", over="ignore")
def _mend(rounded: NDArray[Any], lost: NDArray[Any], only_equality: bool) -> tuple[Any, Any]:
    """Stand-ins for columns that are rounded + lost, and whether each keeps its differences."""
    order = np.lexsort((lost, rounded), axis=0)
    high, low = (np.take_along_axis(part, order, axis=0) for part in (rounded, lost))
    finite = np.isfinite(high)
    gaps = np.diff(high, axis=0) + np.diff(low, axis=0)

    def keeps_gaps(values: NDArray[Any]) -> Any:
        return ~(abs(np.diff(values, axis=0) - gaps) > _TOLERANCE * gaps).any(axis=0)

    if only_equality:  # Ranks keep it.
        values = np.where(finite, np.cumsum(np.insert(gaps > 0, 0, False, axis=0), axis=0), high)
        kept = np.ones(high.shape[1], bool)
    else:
        middle = (finite.argmax(axis=0) + finite.sum(axis=0) // 2, np.arange(high.shape[1]))
        values = (high - high[middle]) + (low - low[middle])
        values = np.where(keeps_gaps(high), high, values)
        kept = keeps_gaps(values)
    result = np.empty(rounded.shape)
    np.put_along_axis(result, order, values, axis=0)
    return result, kept


def _refusal(names: list[str], column: int, cause: str) -> ValueError:
    return ValueError(
        f"column {column} of {' and '.join(names)} has integers {cause}; to round them, "
        f"pass {' and '.join(f'numpy.array({name}, float)' for name in names)}"
    )


def sets_as_float64(
    sets: dict[str, NDArray[Any]], p: float, metric: str | None = None
) -> list[NDArray[np.float64]]:
    """The named sets of rows, of any types, with the same distances within and between them."""
    results = [cast_in_pieces(x, np.float64) for x in sets.values()]
    if metric == "jaccard" or not any(map(_is_wide_integer, sets.values())):
        return results
    sources, targets = [*map(_as_matrix, sets.values())], [*map(_as_matrix, results)]
    ends = np.cumsum([len(target) for target in targets])
    width = max(PIECE // max(int(ends[-1]), 1), 1)
    for first in range(0, targets[0].shape[1], width):
        band = np.s_[:, first : first + width]
        rounded = np.concatenate([target[band] for target in targets])
        if not (abs(rounded) >= EXACT_INTEGERS).any():
            continue
        lost = np.concatenate(
            [_lost(x[band], cast[band]) for x, cast in zip(sources, targets, strict=True)]
        )
        columns = first + np.flatnonzero(inexact := lost.any(axis=0))
        if not columns.size:
            continue
        if metric in _CHANGED_BY_A_SHIFT:
            raise _refusal([*sets], columns[0], f"that float64 cannot hold, as {metric} needs")
        values, kept = _mend(rounded[:, inexact], lost[:, inexact], p == 0 or metric == "hamming")
        if not kept.all():
            cause = "too far apart for float64 to keep the differences of the close ones"
            raise _refusal([*sets], columns[kept.argmin()], cause)
        for target, part in zip(targets, np.split(values, ends[:-1]), strict=True):
            target[:, columns] = part
    return results


def as_float64(x: NDArray[Any], p: float, metric: str | None = None) -> NDArray[np.float64]:
    return sets_as_float64({"x": x}, p, metric)[0]

"""The fastest ways that we know of to do each case without midspan, exact or not.

The cases' floors do not stand on these, but the headline does.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from math import inf
from typing import Any

import numpy as np

import midspan
from bench.cases import Array, Case
from bench.contenders import Contender

_THREADS = midspan.info()["threads"]
# A block of slices is copied and then selected in place, within the second-level cache.
_BLOCK_BYTES = 256 << 10


def _by_faiss(x: Array, p: float) -> Contender:
    """It gives the whole matrix without the roots, and is not charged for either."""
    import faiss

    kinds = {1: faiss.METRIC_L1, 2: faiss.METRIC_L2, inf: faiss.METRIC_Linf}

    def call() -> Any:
        rows = x.astype(np.float32, copy=False)
        return faiss.pairwise_distances(rows, rows, kinds.get(p, faiss.METRIC_Lp), p)

    return Contender("faiss.pairwise", call, False, threaded=True, power=1 if p == inf else p)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_THREADS)


def _on_all_threads(slices: Array, arrange: Callable[[Array], None]) -> Array:
    """NumPy's partition and sort are built on x86-simd-sort, which is no package, and let go of
    the GIL. So they stand in for its select, with the slices split among threads."""
    length = slices.shape[-1]
    rows, result = slices.reshape(-1, length), np.empty(slices.size // length, slices.dtype)
    step = max(_BLOCK_BYTES // (length * rows.itemsize), 1)

    def work(thread: int) -> None:
        for start in range(thread * step, len(rows), _THREADS * step):
            block = rows[start : start + step].copy()
            arrange(block)
            result[start : start + step] = block[:, (length - 1) // 2]

    list(_pool().map(work, range(_THREADS)))
    return result.reshape(slices.shape[:-1])


def _by_histogram(x: Array) -> Any:
    import cv2

    counts = cv2.calcHist([x.reshape(-1, np.gcd(x.size, 4096))], [0], None, [256], [0, 256])
    return np.searchsorted(counts.cumsum(dtype=np.int64), (x.size - 1) // 2, "right")


def _medians(x: Array, axis: int | None) -> list[Contender]:
    import polars

    if axis is not None:
        slices, rank = np.moveaxis(x, axis, -1), (x.shape[axis] - 1) // 2
        ways: dict[str, Any] = {"partition": lambda x: x.partition(rank), "sort": np.ndarray.sort}
        return [
            Contender(f"numpy.{name}, threaded", partial(_on_all_threads, slices, way), False)
            for name, way in ways.items()
        ]
    found = [Contender("polars", polars.Series(x).median, False, threaded=True, averages=True)]
    if x.dtype == np.uint8:
        found.append(Contender("OpenCV calcHist", partial(_by_histogram, x), False, threaded=True))
    return found


def strongest(case: Case, x: Array) -> list[Contender]:
    if case.operator == "median":
        return _medians(x, case.axis)
    # faiss has no float64 and no count of differing columns.
    takes = case.operator == "pdist" and case.dtype != "float64" and case.p > 0
    return [_by_faiss(x, case.p)] if takes else []

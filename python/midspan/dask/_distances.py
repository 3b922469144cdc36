"""Pairwise distances, as ranges of the result. Every task reads the same whole x.

Blocks of rows would move less, but a distance's bits may depend on the other rows of the call.
"""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import Any, SupportsFloat

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks
from dask.base import tokenize
from numpy.typing import DTypeLike, NDArray

import midspan
from midspan._arrays import as_array
from midspan._integers import as_float64
from midspan.dask import _search
from midspan.dask._collections import as_dask, from_graph, is_sized, metric_options
from midspan.dask._keys import KeyFormat
from midspan.dask._search import Even, Graph, Scanner, Search
from midspan.dask._tally import Report, scan

_SAMPLE_SIZE = 1 << 22
# In terms of a distance, of which counting it costs about _COUNTING_WORK.
_TASK_WORK = 1 << 31
_COUNTING_WORK = 16
_MOST_TASKS = 4096
_TASKS_IF_UNSIZED = 64


def _pairs(rows: int) -> int:
    return rows * (rows - 1) // 2


def _join(p: float, metric: str | None, chunks: list[list[Any]]) -> NDArray[Any]:
    x = np.block([[as_array(chunk) for chunk in band] for band in chunks])
    # The library would convert integers again in every call.
    return as_float64(x, p, metric) if x.dtype.kind in "iu" else x


def _add_rows(graph: Graph, x: da.Array, options: dict[str, Any]) -> str:
    measure = options["p"], options["metric"]
    name = f"midspan-rows-{tokenize(x.name, measure)}"
    graph[name] = (partial(_join, *measure), x.__dask_keys__())
    return name


def _result_type(x: da.Array, p: SupportsFloat | str, **options: Any) -> np.dtype[Any]:
    """Also lets the library refuse bad arguments."""
    if x.ndim > 2:
        raise ValueError(f"x has rank {x.ndim}; it must have rank 2, as shape (N, M)")
    return midspan.pdist(np.zeros((0,) * x.ndim, x.dtype), p, **options).dtype


def pdist(
    x: Any,
    p: SupportsFloat | str = 2.0,
    *,
    metric: str | None = None,
    squared: bool = False,
    propagate_nan: bool = False,
    dtype: DTypeLike | None = None,
    chunks: int | str | tuple[Any, ...] = "auto",
) -> da.Array:
    """The condensed distances between the rows of x, as a lazy vector.

    chunks: the result's chunks, in any of Dask's forms. The rest is as for midspan.pdist.
    x must fit in each worker's memory; the result need not.
    """
    x = as_dask(x)
    options: dict[str, Any] = {"squared": bool(squared), "propagate_nan": bool(propagate_nan)}
    dtype = _result_type(x, p, metric=metric, dtype=dtype, **options)
    if math.isnan(x.shape[0]):
        raise ValueError(
            "x has an unknown number of rows, which the result's length depends on; "
            "call x.compute_chunk_sizes() first"
        )
    pairs = _pairs(int(x.shape[0]))
    (lengths,) = normalize_chunks(chunks, (pairs,), dtype=dtype)
    if sum(lengths) != pairs or min(lengths) < 0:
        raise ValueError(f"chunks is {chunks!r}; it must split the {pairs} distances")
    options |= metric_options(p, metric) | {"dtype": dtype, "threads": 1}
    name = "midspan-pdist-" + tokenize(x.name, options, dtype.name, lengths)
    graph: Graph = {}
    rows = _add_rows(graph, x, options)
    for i, (start, stop) in enumerate(itertools.pairwise([0, *itertools.accumulate(lengths)])):
        graph[name, i] = (partial(midspan.pdist, start=start, stop=stop, **options), rows)
    return from_graph(graph, name, x, (lengths,), dtype)


def _begin(form: KeyFormat, even: Even, options: dict[str, Any], x: NDArray[Any]) -> Search:
    """Samples the pairs within random groups of rows.

    Every row takes an equal part, so the sample is as good as one of independent pairs.
    """
    rows = len(x)
    group_size = max(min(2 * _SAMPLE_SIZE // max(rows, 1), rows // 32), 4)
    if rows < 32 * group_size:
        return _search.begin(form, _search.middles(even), (0, form.highest))
    groups = np.array_split(np.random.default_rng(0).permutation(rows), rows // group_size)
    sample = np.concatenate([midspan.pdist(x[group], **options) for group in groups])
    keys = form.keys(sample)
    if keys.size == 0:
        return _search.begin(form, _search.middles(even), (0, 0))
    margin = int(_search.MARGIN * math.sqrt(keys.size) / 2)
    low, high = (midspan.kthvalue(keys, keys.size // 2 + m, threads=1) for m in (-margin, margin))
    # A pair's last bits may differ from the sample's, which would make heavy ties miss.
    slack = 1 if form.integer.itemsize == 2 else 64
    return _search.begin(form, _search.middles(even), (int(low) - slack, int(high) + slack))


def _scan_share(
    form: KeyFormat,
    options: dict[str, Any],
    share: int,
    shares: int,
    x: NDArray[Any],
    search: Search,
) -> Report:
    first, last = (_pairs(len(x)) * i // shares for i in (share, share + 1))
    # Each call packs x again, which some hundreds of distances a row make up for.
    step = min(max(256 * len(x), 1 << 21), 1 << 23)

    def tiles() -> Iterator[NDArray[Any]]:
        tile = np.empty(min(step, last - first), form.dtype)
        for start in range(first, last, step):
            stop = min(start + step, last)
            yield midspan.pdist(x, start=start, stop=stop, out=tile[: stop - start], **options)

    return scan(tiles(), (share,), (last - first,), form, search.brackets)


def pdist_median(
    x: Any,
    p: SupportsFloat | str = 2.0,
    *,
    metric: str | None = None,
    squared: bool = False,
    even: Even = "lower",
) -> da.Array:
    """The exact median of the distances between the rows of x, as a lazy 0-d array.

    The arguments are those of midspan.pdist_median. x must fit in each worker's memory. The
    distances are counted as they are computed, and neither kept nor moved.
    """
    x = as_dask(x)
    dtype = _result_type(x, p, metric=metric, squared=squared)
    midspan.median(np.zeros(1, dtype), even=even)
    form = KeyFormat(dtype)
    options = metric_options(p, metric) | {"squared": bool(squared), "threads": 1}
    shares = _TASKS_IF_UNSIZED
    if is_sized(x):
        work = _pairs(int(x.shape[0])) * (int(x.shape[1]) + _COUNTING_WORK)
        shares = min(work // _TASK_WORK + 1, _MOST_TASKS)

    token = tokenize(x.name, options, even, shares)
    graph: Graph = {}
    rows = _add_rows(graph, x, options)
    graph[f"midspan-begin-{token}"] = (partial(_begin, form, even, options), rows)
    scanners: list[Scanner] = [
        (partial(_scan_share, form, options, share, shares), rows) for share in range(shares)
    ]
    search = _search.add_rounds(graph, f"midspan-begin-{token}", form, scanners)
    graph[f"midspan-pdist-median-{token}",] = (_search.median, search)
    return from_graph(graph, f"midspan-pdist-median-{token}", x, (), dtype)

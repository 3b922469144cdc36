"""cdist and nearest, as blocks of rows against blocks of rows. Neither set need fit in a worker."""

import itertools
import math
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.utils import parse_bytes
from numpy.typing import DTypeLike, NDArray

import midspan
from midspan.dask._collections import as_dask_named, from_graph, metric_options
from midspan.dask._search import Graph

_Neighbours: TypeAlias = tuple[NDArray[Any], NDArray[np.int64]]

# The lists of neighbours that one task merges.
_FAN_IN = 16


def _rechunk(x: da.Array, chunks: dict[int, Any]) -> da.Array:
    rechunked: da.Array = x.rechunk(chunks)
    return rechunked


def _as_rows(name: str, x: Any) -> da.Array:
    """With whole rows in each chunk."""
    array = as_dask_named(name, x)
    if array.ndim < 2:
        return array
    if any(map(math.isnan, (*array.shape[:-2], array.shape[-1]))):
        raise ValueError(
            f"{name} has an axis of unknown length besides its rows; "
            f"call {name}.compute_chunk_sizes() first"
        )
    return _rechunk(array, {-1: -1})


def _no_rows(x: da.Array | None) -> Any:
    """On this, the library finds fault with the arguments as it would on x."""
    if x is None:
        return None
    return np.zeros((*x.shape[:-2], 0, x.shape[-1]) if x.ndim > 1 else (0,) * x.ndim, x.dtype)


def _split_rows(x: da.Array, most: int) -> da.Array:
    if math.isnan(x.shape[-2]):
        return x
    lengths: list[int] = []
    for length in map(int, x.chunks[-2]):
        parts = max(-(-length // most), 1)
        lengths += [(length + part) // parts for part in range(parts)]
    return _rechunk(x, {-2: tuple(lengths)})


def _fit_blocks(a: da.Array, b: da.Array, itemsize: int) -> tuple[da.Array, da.Array]:
    """Splits chunks of rows until a block of distances is within Dask's array.chunk-size."""
    batch = math.prod(np.broadcast_shapes(*(tuple(map(int, x.chunksize[:-2])) for x in (a, b))))
    entries = max(parse_bytes(dask.config.get("array.chunk-size")) // itemsize // max(batch, 1), 1)
    side = math.isqrt(entries)

    def most_beside(other: da.Array) -> int:
        rows = other.chunksize[-2]
        return side if math.isnan(rows) else max(side, entries // max(int(rows), 1))

    return _split_rows(a, most_beside(b)), _split_rows(b, most_beside(a))


def _mirror(block: NDArray[Any]) -> NDArray[Any]:
    return block.swapaxes(-1, -2)


def _align_batches(a: da.Array, b: da.Array) -> tuple[da.Array, da.Array, list[Any]]:
    """Also gives the chunks of the result's batch. An axis that is broadcast gets one chunk."""
    common = {}
    for axis in range(-max(a.ndim, b.ndim), -2):
        lengths = [x.chunks[axis] for x in (a, b) if axis >= -x.ndim and x.shape[axis] != 1]
        common[axis] = lengths[0] if lengths else (1,)

    def aligned(x: da.Array) -> da.Array:
        axes = range(-x.ndim, -2)
        return _rechunk(x, {axis: common[axis] if x.shape[axis] != 1 else -1 for axis in axes})

    return aligned(a), aligned(b), list(common.values())


def _block(x: da.Array, batch: Sequence[int], row: int) -> tuple[Any, ...]:
    place = (batch[axis + 2] if x.shape[axis] != 1 else 0 for axis in range(-x.ndim, -2))
    return x.name, *place, row, 0


def cdist(
    a: Any,
    b: Any = None,
    p: SupportsFloat | str = 2.0,
    *,
    metric: str | None = None,
    squared: bool = False,
    propagate_nan: bool = False,
    dtype: DTypeLike | None = None,
) -> da.Array:
    """The distance from each row of a to each row of b, as a lazy array chunked like those rows.

    The arguments are those of midspan.cdist.
    """
    a, b = _as_rows("a", a), None if b is None else _as_rows("b", b)
    options: dict[str, Any] = {"squared": bool(squared), "propagate_nan": bool(propagate_nan)}
    dtype = midspan.cdist(_no_rows(a), _no_rows(b), p, metric=metric, dtype=dtype, **options).dtype
    options |= metric_options(p, metric) | {"dtype": dtype, "threads": 1}
    is_square = b is None
    a, b, batch_chunks = _align_batches(a, a if b is None else b)
    a, b = _fit_blocks(a, b, dtype.itemsize)

    name = "midspan-cdist-" + tokenize(a.name, b.name, is_square, options, dtype.name)
    chunks = (*batch_chunks, a.chunks[-2], b.chunks[-2])
    measure = partial(midspan.cdist, **options)
    graph: Graph = {}
    for *batch, i, j in np.ndindex(*map(len, chunks)):
        if is_square and i > j:
            graph[name, *batch, i, j] = (_mirror, (name, *batch, j, i))
        elif is_square and i == j:
            graph[name, *batch, i, j] = (measure, _block(a, batch, i))
        else:
            graph[name, *batch, i, j] = (measure, _block(a, batch, i), _block(b, batch, j))
    return from_graph(graph, name, a, chunks, dtype, b)


def _search(
    k: int, first: int, options: dict[str, Any], a: NDArray[Any], b: NDArray[Any] | None = None
) -> _Neighbours:
    """Up to k neighbours among a block of rows, of which the first has this index."""
    found = min(k, len(a) - 1 if b is None else len(b))
    distances, indices = midspan.nearest(a, b, found, **options)
    return distances, indices + first


def _merge(k: int, parts: Sequence[_Neighbours]) -> _Neighbours:
    """The parts are in the order of their indices, which a stable sort keeps among ties."""
    distances, indices = (np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True))
    # NumPy sorts NaN last only in its own types.
    keys = distances if distances.itemsize > 2 else distances.astype(np.float32)
    order = np.argsort(keys, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, order, 1), np.take_along_axis(indices, order, 1)


def _no_neighbours(k: int, dtype: np.dtype[Any]) -> _Neighbours:
    return np.empty((0, k), dtype), np.empty((0, k), np.int64)


def _candidates(a: da.Array, b: da.Array | None) -> int:
    name, rows = ("a", a.shape[0] - 1) if b is None else ("b", b.shape[0])
    if math.isnan(rows):
        raise ValueError(
            f"{name} has an unknown number of rows, which the indices depend on; "
            f"call {name}.compute_chunk_sizes() first"
        )
    return max(int(rows), 0)


def nearest(
    a: Any,
    b: Any = None,
    k: SupportsIndex = 1,
    p: SupportsFloat | str = 2.0,
    *,
    metric: str | None = None,
) -> tuple[da.Array, da.Array]:
    """Lazy (distances, indices) of the k nearest rows of b to each row of a, nearest first.

    The arguments are those of midspan.nearest. Compute both at once, with dask.compute.
    """
    a, b = _as_rows("a", a), None if b is None else _as_rows("b", b)
    pool = a if b is None else b
    one_row = np.zeros((1,) * (pool.ndim - 1) + pool.shape[1:][-1:], pool.dtype)
    dtype = midspan.nearest(_no_rows(a), one_row, 1, p, metric=metric)[0].dtype
    # Rows of no columns cost nothing, however many there are.
    midspan.nearest(np.zeros((0, 0)), np.zeros((_candidates(a, b), 0)), k)
    k, options = operator.index(k), metric_options(p, metric) | {"threads": 1}

    token = tokenize(a.name, None if b is None else b.name, k, options)
    firsts = [0, *itertools.accumulate(map(int, pool.chunks[0]))]
    graph: Graph = {}
    for i, rows in enumerate(a.chunks[0]):
        parts: list[Any] = []
        for j, candidates in enumerate(pool.chunks[0]):
            is_own = b is None and i == j
            if candidates > is_own and rows != 0:
                blocks = [(a.name, i, 0)] + ([] if is_own else [(pool.name, j, 0)])
                parts.append(key := (f"midspan-search-{token}", i, j))
                graph[key] = (partial(_search, k, firsts[j], options), *blocks)
        while len(parts) > _FAN_IN:
            groups = [parts[at : at + _FAN_IN] for at in range(0, len(parts), _FAN_IN)]
            parts = [(f"midspan-merge-{token}", i, len(groups), at) for at in range(len(groups))]
            graph |= {
                key: (partial(_merge, k), group) for key, group in zip(parts, groups, strict=True)
            }
        graph[f"midspan-nearest-{token}", i, 0] = (
            (partial(_merge, k), parts) if parts else (partial(_no_neighbours, k, dtype),)
        )
    chunks = (a.chunks[0], (k,))
    both = from_graph(graph, f"midspan-nearest-{token}", a, chunks, object, pool)
    distances, indices = (
        both.map_blocks(operator.itemgetter(part), meta=np.empty((0, 0), kind))
        for part, kind in enumerate((dtype, np.int64))
    )
    return distances, indices

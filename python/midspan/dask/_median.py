"""The median of a Dask array: by a search over its chunks, or slice by slice within them."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, SupportsIndex

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.utils import parse_bytes
from numpy.typing import NDArray

import midspan
from midspan._arrays import as_array
from midspan.dask import _search
from midspan.dask._collections import as_dask, from_graph, is_sized, stand_in
from midspan.dask._keys import KeyFormat
from midspan.dask._search import Even, Graph, Scanner, Search
from midspan.dask._tally import Bracket, Report, scan

_SAMPLE_SIZE = 1 << 17
# A chunk gives at most one value in this many to the sample.
_SAMPLE_SPACING = 64


def _checked(chunk: Any, form: KeyFormat) -> NDArray[Any]:
    values = as_array(chunk)
    if values.size == 0:
        return np.empty(0, form.dtype)
    if form.dtype not in (values.dtype, values.dtype.newbyteorder()):
        raise TypeError(
            f"x has dtype {form.dtype} but a chunk of it has {values.dtype}; "
            "give the true dtype where the array is made"
        )
    return values


def _sample(
    form: KeyFormat, index: tuple[int, ...], quota: int, chunk: Any
) -> tuple[NDArray[Any], int]:
    values = _checked(chunk, form)
    if values.size == 0:
        return np.empty(0, form.integer), 0
    count = min(quota, -(-values.size // _SAMPLE_SPACING))
    picked = values.flat[np.random.default_rng(index).integers(values.size, size=count)]
    return form.keys(picked), values.size


def _begin(form: KeyFormat, even: Even, samples: Sequence[tuple[NDArray[Any], int]]) -> Search:
    samples = [(keys, size) for keys, size in samples if keys.size]
    low, high = form.lowest, form.highest
    if samples:
        keys = np.concatenate([keys for keys, _ in samples])
        weights = np.concatenate([np.full(k.size, size / k.size) for k, size in samples])
        order = keys.argsort()
        ranks = weights[order].cumsum()
        margin = _search.MARGIN * math.sqrt(np.square(weights).sum()) / 2
        if margin < ranks[-1] / 2:
            ends = np.searchsorted(ranks, [ranks[-1] / 2 - margin, ranks[-1] / 2 + margin])
            low, high = map(int, keys[order[ends]])
    return _search.begin(form, even, low, high)


def _scan_chunk(
    form: KeyFormat, index: tuple[int, ...], chunk: Any, brackets: Sequence[Bracket]
) -> Report:
    values = _checked(chunk, form)
    return scan([values], index, values.shape, form, brackets)


def _add_search(graph: Graph, x: da.Array, indices: list[tuple[int, ...]], even: Even) -> str:
    form, token = KeyFormat(x.dtype), tokenize(x.name, indices, even)
    quota = -(-_SAMPLE_SIZE // len(indices))
    samples = [(_search.SCAN_PREFIX + token, "sample", *index) for index in indices]
    scanners: list[Scanner] = []
    for key, index in zip(samples, indices, strict=True):
        graph[key] = (partial(_sample, form, index, quota), (x.name, *index))
        scanners.append((partial(_scan_chunk, form, index), (x.name, *index)))
    graph[f"midspan-begin-{token}"] = (partial(_begin, form, even), samples)
    return _search.add_rounds(graph, f"midspan-begin-{token}", form, scanners)


def _chunk_median(axes: tuple[int, ...] | None, keepdims: bool, even: Even, chunk: Any) -> Any:
    return midspan.median(chunk, axes, keepdims=keepdims, even=even, threads=1)


def _split(lengths: Sequence[int], width: int) -> tuple[int, ...]:
    return tuple(min(width, n - start) for n in lengths for start in range(0, n, width))


def _regroup(x: da.Array, axes: tuple[int, ...]) -> da.Array:
    """x in chunks of whole slices, or if a slice is too large for a task, of parts of one slice."""
    if not is_sized(x):
        raise ValueError(
            "x has chunks of unknown size, so the tasks of a median along a chunked axis cannot "
            "be bounded; call x.compute_chunk_sizes() first"
        )
    if x.size == 0:
        return as_dask(stand_in(x))
    limit = parse_bytes(dask.config.get("array.chunk-size")) // x.dtype.itemsize
    limit = max(limit, math.prod(x.chunksize))
    slices = limit // math.prod(x.shape[axis] for axis in axes)
    widths = {axis: int(x.chunksize[axis]) for axis in range(x.ndim) if axis not in axes}
    while math.prod(widths.values()) > max(slices, 1):
        # Outer axes go first, which leaves long runs in memory.
        axis = next(axis for axis, width in widths.items() if width > 1)
        widths[axis] = -(-widths[axis] // 2)
    chunks: dict[int, Any] = dict.fromkeys(axes, -1 if slices else "auto")
    chunks |= {axis: _split(x.chunks[axis], width) for axis, width in widths.items()}
    regrouped: da.Array = x.rechunk(chunks, method="tasks")
    return regrouped


def median(
    x: Any,
    axis: SupportsIndex | tuple[SupportsIndex, ...] | None = None,
    *,
    keepdims: bool = False,
    even: Even = "lower",
) -> da.Array:
    """The exact median of x as a lazy array. The arguments are those of midspan.median.

    Over everything, the chunks stay where they are, and their sizes need not be known. Along an
    axis, x is rechunked so that no task holds more than a chunk of x or "array.chunk-size".
    """
    x = as_dask(x)
    dtype = midspan.median(stand_in(x), axis, keepdims=keepdims, even=even).dtype
    named = range(x.ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    axes = tuple(sorted(a.__index__() % x.ndim for a in named)) if x.ndim else ()
    kept = [a for a in range(x.ndim) if a not in axes]
    if any(x.numblocks[a] > 1 for a in axes) and any(x.chunks[a] != (1,) for a in kept):
        x = _regroup(x, axes)

    shown = range(x.ndim) if keepdims else kept
    groups: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
    for index in np.ndindex(x.numblocks):
        groups.setdefault(tuple(0 if a in axes else index[a] for a in shown), []).append(index)
    name = "midspan-median-" + tokenize(x.name, axes, axis is None, bool(keepdims), even)
    graph: Graph = {}
    for place, indices in groups.items():
        if len(indices) == 1:
            reduce = partial(_chunk_median, None if axis is None else axes, bool(keepdims), even)
            graph[name, *place] = (reduce, (x.name, *indices[0]))
        else:
            finish = partial(_search.result, axis=None if axis is None else 0, ndim=len(shown))
            graph[name, *place] = (finish, _add_search(graph, x, indices, even))
    chunks = tuple((1,) if a in axes else x.chunks[a] for a in shown)
    return from_graph(graph, name, x, chunks, dtype)

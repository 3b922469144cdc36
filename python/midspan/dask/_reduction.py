"""A statistic of a Dask array: by a search over its chunks, or slice by slice within them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.utils import parse_bytes
from numpy.typing import NDArray

from midspan._arrays import as_array
from midspan.dask import _search
from midspan.dask._collections import as_dask, from_graph, is_sized, stand_in
from midspan.dask._keys import KeyFormat, without_nan
from midspan.dask._search import Graph, Question, Scanner, Search
from midspan.dask._tally import Report, scan

Axes: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
# Values, and how many of their chunk each stands for.
_Sample: TypeAlias = tuple[NDArray[Any], float]

_SAMPLE_SIZE = 1 << 17
# A chunk gives at most one value in this many to the sample.
_SAMPLE_SPACING = 64


class Statistic(NamedTuple):
    function: Callable[..., Any]  # the library's, for whole slices
    options: dict[str, Any]
    question: Question
    finish: Callable[[Search, int | None], Any]  # of the search, and an axis if one was named
    of_deviations: bool = False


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


def _sample(form: KeyFormat, index: tuple[int, ...], quota: int, chunk: Any) -> _Sample:
    values = _checked(chunk, form)
    if values.size == 0:
        return values, 0
    count = min(quota, -(-values.size // _SAMPLE_SPACING))
    picked = values.flat[np.random.default_rng(index).integers(values.size, size=count)]
    return picked.astype(form.dtype), values.size / count


def _begin(form: KeyFormat, question: Question, samples: Sequence[_Sample]) -> Search:
    parts = [(form.keys(values), weight) for values, weight in samples]
    keys = np.concatenate([keys for keys, _ in parts])
    weights = np.concatenate([np.full(keys.size, weight) for keys, weight in parts])
    order = keys.argsort()
    ranks = np.concatenate([[0], weights[order].cumsum()])
    # A bracket that reaches past the sample takes in all keys on that side.
    bounds = [form.lowest, *keys[order].tolist(), form.highest]
    spread, step = math.sqrt(np.square(weights).sum()), weights.max(initial=0)
    guesses = []
    for q in question.q:
        margin = _search.MARGIN * (spread * math.sqrt(q * (1 - q)) + step)
        low = ranks.searchsorted(q * ranks[-1] - margin)
        high = ranks.searchsorted(q * ranks[-1] + margin, side="right")
        guesses.append((bounds[low], bounds[high]))
    return _search.begin(form, question, *guesses)


def _deviation_format(form: KeyFormat) -> KeyFormat:
    return form if form.is_float else KeyFormat(np.dtype(f"u{form.dtype.itemsize}"))


def _deviations(form: KeyFormat, centre: NDArray[Any], values: NDArray[Any]) -> Any:
    """Integers are measured from the nearer middle, which is exact and keeps their order."""
    values = without_nan(values)
    if form.is_float:
        with np.errstate(over="ignore"):
            return abs(values - centre[0])
    unsigned = _deviation_format(form).dtype
    (lower, upper), bits = centre.view(unsigned), values.view(unsigned)
    return np.where(values >= centre[1], bits - upper, lower - bits)


def _begin_deviations(first: Search, samples: Sequence[_Sample]) -> Search:
    form, centre = first.form, first.neighbours()[0]
    if first.size and form.is_float:
        centre = np.full(2, _search.median(first))
    if not first.size or not np.isfinite(centre).all():
        return replace(first, centre=centre, size=0)
    samples = [(_deviations(form, centre, values), weight) for values, weight in samples]
    return replace(_begin(_deviation_format(form), _search.middles("mean"), samples), centre=centre)


def _scan_chunk(form: KeyFormat, index: tuple[int, ...], chunk: Any, search: Search) -> Report:
    values = _checked(chunk, form)
    parts: Iterable[NDArray[Any]] = [values]
    if search.centre is not None:
        parts = map(partial(_deviations, form, search.centre), form.blocks(values))
    return scan(parts, index, values.shape, search.form, search.brackets, search.question.skip_nan)


def _add_search(
    graph: Graph, x: da.Array, indices: list[tuple[int, ...]], statistic: Statistic
) -> str:
    form, token = KeyFormat(x.dtype), tokenize(x.name, indices, statistic.question)
    quota = -(-_SAMPLE_SIZE // len(indices))
    samples = [(_search.SCAN_PREFIX + token, "sample", *index) for index in indices]
    scanners: list[Scanner] = []
    for key, index in zip(samples, indices, strict=True):
        graph[key] = (partial(_sample, form, index, quota), (x.name, *index))
        scanners.append((partial(_scan_chunk, form, index), (x.name, *index)))
    graph[f"midspan-begin-{token}"] = (partial(_begin, form, statistic.question), samples)
    search = _search.add_rounds(graph, f"midspan-begin-{token}", form, scanners)
    if not statistic.of_deviations:
        return search
    graph[f"midspan-centre-{token}"] = (_begin_deviations, search, samples)
    return _search.add_rounds(graph, f"midspan-centre-{token}", form, scanners)


def _of_chunk(call: Callable[..., Any], chunk: Any) -> Any:
    return call(as_array(chunk), threads=1)


def _finish(statistic: Statistic, axis: int | None, shape: tuple[int, ...], search: Search) -> Any:
    return np.reshape(statistic.finish(search, axis), shape)[()]


def _split(lengths: Sequence[int], width: int) -> tuple[int, ...]:
    return tuple(min(width, n - start) for n in lengths for start in range(0, n, width))


def _regroup(x: da.Array, axes: tuple[int, ...]) -> da.Array:
    """x in chunks of whole slices, or if a slice is too large for a task, of parts of one slice."""
    if not is_sized(x):
        raise ValueError(
            "x has chunks of unknown size, so the tasks of a selection along a chunked axis cannot "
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


def reduce(x: Any, axis: Axes, keepdims: bool, statistic: Statistic) -> da.Array:
    x = as_dask(x)
    call = partial(statistic.function, axis=axis, keepdims=keepdims, **statistic.options)
    dtype = call(stand_in(x)).dtype
    named = range(x.ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    axes = tuple(sorted(a.__index__() % x.ndim for a in named)) if x.ndim else ()
    kept = [a for a in range(x.ndim) if a not in axes]
    if any(x.numblocks[a] > 1 for a in axes) and any(x.chunks[a] != (1,) for a in kept):
        x = _regroup(x, axes)

    shown = range(x.ndim) if keepdims else kept
    groups: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
    for index in np.ndindex(x.numblocks):
        groups.setdefault(tuple(0 if a in axes else index[a] for a in shown), []).append(index)
    token = tokenize(x.name, axes, axis is None, bool(keepdims), statistic.options)
    name = f"midspan-{statistic.function.__name__}-{token}"
    leading = np.shape(statistic.options.get("q", 0))
    finish = partial(_finish, statistic, None if axis is None else 0, leading + (1,) * len(shown))
    graph: Graph = {}
    for place, indices in groups.items():
        key = name, *(0 for _ in leading), *place
        if len(indices) == 1:
            graph[key] = (partial(_of_chunk, call), (x.name, *indices[0]))
        elif 0 in leading:
            graph[key] = (np.empty, leading + (1,) * len(shown), dtype)
        else:
            graph[key] = (finish, _add_search(graph, x, indices, statistic))
    chunks = *((n,) for n in leading), *((1,) if a in axes else x.chunks[a] for a in shown)
    return from_graph(graph, name, x, chunks, dtype)

"""Checks a few entries of any call's result against the definition, in a wider type."""

from typing import Any

import numpy as np
from scipy.spatial import distance

import midspan
from bench.calls import Call
from bench.cases import Array, exact_and_sortable

_ROWS = 3
_SLICES = 20
_PADDING = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}


def _spread(count: int, wanted: int) -> list[int]:
    return sorted({int(place) for place in np.linspace(0, count - 1, wanted)})


def _wide(x: Array) -> Array:
    return x.astype(np.longdouble if x.itemsize == 8 else np.float64)


def _close(found: Any, exact: Any, relative: float, absolute: Any = 0) -> bool:
    """A result may also be the infinity to which the exact value rounds."""
    found, exact = np.asarray(found), np.asarray(exact)
    limits = np.finfo(found.dtype if found.dtype.kind == "f" else np.float64)
    slack = (relative and max(relative, float(limits.eps))) * abs(exact) + absolute
    near = np.isfinite(exact) & (abs(_wide(found) - exact) <= slack + limits.smallest_subnormal)
    same = (found == exact.astype(found.dtype)) | (np.isnan(found) & np.isnan(exact))
    return bool(np.all(near | same))


def _bound(x: Array) -> float:
    return 1e-12 if x.itemsize == 8 else 1e-5


def _norms(differences: Array, p: float) -> Array:
    sizes = abs(differences)
    if p == np.inf:
        return np.asarray(np.fmax.reduce(sizes, -1, initial=0))
    largest = sizes.max(-1, keepdims=True)
    scale = np.where(np.isfinite(largest) & (largest > 0), largest, 1)
    return np.asarray(scale[:, 0] * ((sizes / scale) ** p).sum(-1) ** (1 / p))


def distances_from(row: Array, others: Array, options: dict[str, Any]) -> Array:
    row, others, p = _wide(row), _wide(others), options.get("p", 2)
    if "metric" in options:
        as_used = (row != 0, others != 0) if options["metric"] == "jaccard" else (row, others)
        return np.asarray(distance.cdist([as_used[0]], as_used[1], options["metric"])[0])
    if p == 0:
        return np.asarray((row != others).sum(-1, float))
    return _norms(row - others, p) ** (2 if options.get("squared") else 1)


def _distances_agree(job: Call, inputs: list[Array], result: Any, i: int) -> bool:
    a, own = inputs[0], len(inputs) == 1
    exact = distances_from(a[i], inputs[-1], job.options)
    bounds = _bound(a), 1e-13 if job.options.get("metric") in ("cosine", "correlation") else 0
    if job.operator == "pdist":
        start = i * (2 * len(a) - i - 1) // 2
        return _close(result[start : start + len(a) - i - 1], exact[i + 1 :], *bounds)
    if job.operator == "cdist":
        return _close(result[i], exact, *bounds)
    if job.operator == "nearest":
        found, indices = result[0][i], result[1][i]
        least = np.sort(np.delete(exact, i) if own else exact)[: len(found)]
        return _close(found, least, *bounds) and _close(found, exact[indices], *bounds)
    radius, kept = job.options["radius"], result[1][result[0] == i]
    wanted = np.flatnonzero((exact <= radius) & (np.arange(len(exact)) > (i if own else -1)))
    doubtful = exact[np.setxor1d(kept, wanted)]
    return _close(result[2][result[0] == i], exact[kept], *bounds) and _close(
        np.full(len(doubtful), radius, a.dtype), doubtful, *bounds
    )


def _gradient_agrees(row: Array, others: Array, incoming: Array, p: float, found: Array) -> bool:
    differences = _wide(row) - _wide(others)
    norms = _norms(differences, p)[:, None]
    if p == np.inf:
        rounded = abs(row - others)
        sizes = rounded == np.fmax.reduce(rounded, -1, keepdims=True)
    else:
        sizes = (abs(differences) / norms) ** (p - 1)
    terms = np.where(differences == 0, 0, np.sign(differences) * sizes) * incoming[:, None]
    if p != 1:
        terms[np.isnan(differences).any(-1)] = np.nan
    return _close(found, terms.sum(0), 0, 2 * _bound(row) * abs(terms).sum(0))


def _backward_agrees(job: Call, inputs: list[Array], result: Any, i: int) -> bool:
    *sets, grad, _ = inputs
    a, b, p = sets[0], sets[-1], job.options.get("p", 2)
    if len(sets) == 2:
        j = i % len(b)
        return _gradient_agrees(a[i], b, grad[i], p, result[0][i]) and _gradient_agrees(
            b[j], a, grad[:, j], p, result[1][j]
        )
    others = np.delete(np.arange(len(a)), i)
    low, high = np.minimum(others, i), np.maximum(others, i)
    incoming = grad[low * (2 * len(a) - low - 1) // 2 + high - low - 1]
    return _gradient_agrees(a[i], a[others], incoming, p, result[0][i])


def _quantiles(values: Array, q: Any, skip_nan: bool, lower: bool = False) -> Array:
    ordered = np.sort(exact_and_sortable(values))
    count = np.count_nonzero(ordered == ordered)
    if count < (1 if skip_nan else len(ordered)):
        return np.full(np.shape(q), np.nan)
    positions = np.asarray(q) * (count - 1)
    low, high = (_wide(ordered[step(positions).astype(int)]) for step in (np.floor, np.ceil))
    share = positions % 1
    return np.where(lower | (low == high), low, low * (1 - share) + high * share)


def _statistic(job: Call, values: Array) -> Array:
    operator, skip_nan = job.operator.removeprefix("nan"), job.operator.startswith("nan")
    if operator == "kthvalue":
        return _wide(np.sort(values)[job.options["k"] - 1])
    if operator == "quantile":
        return _quantiles(values, job.options["q"], skip_nan)
    if operator == "median":
        return _quantiles(values, 0.5, skip_nan, job.options.get("even") != "mean")
    centre = _quantiles(values, 0.5, skip_nan).astype(values.dtype)
    return _quantiles(abs(values - centre), 0.5, skip_nan)


def _selection_agrees(job: Call, x: Array, result: Any) -> bool:
    axis = job.options.get("axis")
    slices = x.reshape(1, -1) if axis is None else np.moveaxis(x, axis, -1)
    values, indices = result if isinstance(result, tuple) else (result, None)
    values = np.reshape(values, (-1, len(slices)))
    rounds = job.operator.endswith(("quantile", "mad")) or "even" in job.options
    return all(
        _close(values[:, i], _statistic(job, slices[i]), 1e-15 if rounds else 0)
        and (indices is None or _close(values[:, i], _wide(slices[i, np.ravel(indices)[i]]), 0))
        for i in _spread(len(slices), _SLICES)
    )


def _filter_agrees(job: Call, x: Array, result: Array) -> bool:
    side, mode = job.options["size"], job.options.get("mode", "reflect")
    padding: Any = _PADDING.get(mode, mode)
    padded = np.pad(x, side // 2, padding)
    places = zip(*(_spread(length, _SLICES) for length in x.shape), strict=True)
    return all(
        _close(result[i, j], _quantiles(padded[i : i + side, j : j + side].ravel(), 0.5, False), 0)
        for i, j in places
    )


def _rolling_agrees(job: Call, x: Array, result: Array) -> bool:
    window, skip_nan = job.options["window"], "min_count" in job.options
    shift = window // 2 if job.options.get("center") else 0
    return all(
        _close(result[i + window - 1 - shift], _quantiles(x[i : i + window], 0.5, skip_nan), 1e-15)
        for i in _spread(len(x) - window, _SLICES)
    )


def _agrees(job: Call, inputs: list[Array], result: Any) -> bool:
    x = inputs[0]
    if job.operator == "median_filter":
        return _filter_agrees(job, x, result)
    if job.operator == "rolling_median":
        return _rolling_agrees(job, x, result)
    if job.operator == "pdist_median":
        return _close(result, _quantiles(midspan.pdist(x, **job.options), 0.5, False, True), 0)
    if job.operator.endswith(("median", "kthvalue", "quantile", "mad")):
        return _selection_agrees(job, x, result)
    row_agrees = _backward_agrees if job.operator.endswith("backward") else _distances_agree
    return all(row_agrees(job, inputs, result, i) for i in _spread(max(len(x) - 1, 1), _ROWS))


def check(job: Call, inputs: list[Array], result: Any) -> None:
    with np.errstate(all="ignore"):
        if not _agrees(job, inputs, result):
            raise SystemExit(f"midspan's result for {job.name} is wrong")

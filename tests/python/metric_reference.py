"""SciPy's metrics by their definitions, in long double, and data that defeats the usual ways."""

import numpy as np

import reference
from reference import WIDE, cast, widened

NORMS = {"euclidean": 2, "sqeuclidean": 2, "cityblock": 1, "chebyshev": np.inf}
ANGULAR = ["cosine", "correlation"]
METRICS = [*NORMS, *ANGULAR, "hamming", "jaccard", "braycurtis", "canberra"]


def _unit(rows, centre):
    if centre:
        # Subtracting a value first is exact for close ones, and leaves a constant row all zeros.
        rows = rows - rows[:, :1]
        rows = rows - rows.sum(axis=1, keepdims=True) / rows.shape[1]
    return rows / np.sqrt((rows * rows).sum(axis=1, keepdims=True))


def _from_row(u, others, metric):
    if metric in ANGULAR:  # 1 - u.v, without its cancellation
        return ((others - u) ** 2).sum(axis=1) / 2
    if metric == "hamming":
        return (others != u).sum(axis=1) / WIDE(len(u))
    if metric == "jaccard":
        union = ((others != 0) | (u != 0)).sum(axis=1)
        return ((others != 0) != (u != 0)).sum(axis=1) / np.maximum(union, 1).astype(WIDE)
    if metric == "braycurtis":
        return abs(others - u).sum(axis=1) / abs(others + u).sum(axis=1)
    if metric == "canberra":
        sizes = abs(others) + abs(u)
        return (abs(others - u) / np.where(sizes == 0, 1, sizes)).sum(axis=1)
    norms = reference._distances(u, others, NORMS.get(metric, metric), False)
    return norms**2 if metric == "sqeuclidean" else norms


@np.errstate(all="ignore")
def cdist(a, b, metric):
    """`metric` is a name or a p."""
    a, b = widened(a), widened(b)
    if metric in ANGULAR:
        a, b = (_unit(rows, metric == "correlation") for rows in (a, b))
    return np.array([_from_row(u, b, metric) for u in a], WIDE).reshape(len(a), len(b))


def slack(exact, dtype, metric):
    """The bound of docs/semantics.md for a result of float32 or float64."""
    relative, angular = (1e-12, 1e-18) if dtype == np.float64 else (1e-5, 1e-13)
    return relative * exact + (angular if metric in ANGULAR else np.finfo(dtype).smallest_subnormal)


def assert_accurate(actual, exact, metric):
    if metric not in ANGULAR:
        return reference.assert_accurate(actual.ravel(), exact.ravel())
    assert np.array_equal(np.isnan(actual), np.isnan(exact))
    assert not ((actual < 0) | (actual > 2)).any()
    wrong = abs(actual - exact) > slack(exact, actual.dtype, metric)
    assert not wrong.any(), f"{actual[wrong][:5]} are not {exact[wrong][:5]}"
    return None


def _clustered(rng, x, limits):
    centres = 100 * rng.standard_normal((4, x.shape[1]))
    return centres[rng.integers(4, size=len(x))] + 1e4 * float(limits.eps) * x


def _duplicated(rng, x, limits):
    return x[rng.integers(len(x) // 3 + 1, size=len(x))]


def _with_nan(rng, x, limits):
    x[::7, rng.integers(x.shape[1])] = np.nan
    return x


HOSTILE = {
    "plain": lambda rng, x, limits: x,
    "offset": lambda rng, x, limits: x + 30000,
    "clustered": _clustered,
    "duplicated": _duplicated,
    "sparse": lambda rng, x, limits: np.round(x) * (rng.random(x.shape) < 0.3),
    "huge": lambda rng, x, limits: x * (float(limits.max) / 8),
    "tiny": lambda rng, x, limits: x * float(limits.smallest_normal),
    "all sizes": lambda rng, x, limits: (
        x * float(limits.max) ** rng.uniform(-0.9, 0.9, (len(x), 1))
    ),
    "nan": _with_nan,
}


def hostile(kind, rows, others, columns, dtype):
    """Two sets from one source, so that they share their clusters and duplicates."""
    rng = np.random.default_rng([rows, others, columns])
    x = HOSTILE[kind](rng, rng.standard_normal((rows + others, columns)), np.finfo(dtype))
    return np.split(cast(x, dtype), [rows])

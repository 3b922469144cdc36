"""cdist, nearest and the metrics in midspan.dask, with the graphs run in this process."""

import dask
import dask.array as da
import ml_dtypes
import numpy as np
import pytest

import metric_reference
import midspan
import midspan.dask
from midspan.dask import _blocks
from test_dask import _in_this_thread, assert_same, cut  # noqa: F401

each_metric = pytest.mark.parametrize("metric", metric_reference.METRICS)


def whole_numbers(rows, dtype=np.float32, seed=0):
    """Their distances are exact at p = 1, and tie often."""
    return np.random.default_rng(seed).integers(0, 3, (rows, 4)).astype(dtype)


@each_metric
@pytest.mark.parametrize("kind", ["offset", "clustered"])
def test_cdist_and_nearest_against_the_reference(metric, kind):
    rng = np.random.default_rng(0)
    a, b = metric_reference.hostile(kind, 23, 31, 6, np.float32)
    exact = metric_reference.cdist(a, b, metric)
    lazy = cut(rng, a), cut(rng, b, 5)
    metric_reference.assert_accurate(midspan.dask.cdist(*lazy, metric).compute(), exact, metric)
    distances, indices = dask.compute(*midspan.dask.nearest(*lazy, 7, metric=metric))
    metric_reference.assert_accurate(distances, np.sort(exact, axis=1)[:, :7], metric)
    metric_reference.assert_accurate(distances, np.take_along_axis(exact, indices, 1), metric)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float32, np.int16, bool])
def test_ties_and_nans_are_ordered_as_on_one_machine(seed, dtype, monkeypatch):
    monkeypatch.setattr(_blocks, "_FAN_IN", 2)
    rng = np.random.default_rng(seed)
    a, b = whole_numbers(12, dtype, seed), whole_numbers(20, dtype, seed + 1)
    if a.dtype.kind not in "ib":
        a[3] = b[::6] = np.nan
    for sets, k in ((a, b), 20 - 2 * seed), ((a, None), 11 - seed):
        lazy = [None if x is None else cut(rng, x, 8) for x in sets]
        found = midspan.dask.nearest(*lazy, k, 1)
        for actual, expected in zip(found, midspan.nearest(*sets, k, 1), strict=True):
            assert actual.dtype == expected.dtype
            np.testing.assert_array_equal(actual.compute().astype(float), expected.astype(float))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shapes", [((2, 1, 5), (3, 4)), ((5,), (4, 6)), ((0,), (3,)), ((3, 7),)])
def test_batches_broadcast(seed, shapes):
    rng = np.random.default_rng(seed)
    sets = [rng.integers(9, size=(*shape, 3)) for shape in shapes]
    lazy = midspan.dask.cdist(*(cut(rng, x) for x in sets), squared=True, dtype=np.float32)
    assert_same(lazy, midspan.cdist(*sets, squared=True, dtype=np.float32))


def test_the_square_matrix_is_symmetric_with_zeros_on_its_diagonal():
    x = np.random.default_rng(0).standard_normal((900, 64), np.float32)
    square = midspan.dask.cdist(da.from_array(x, (450, 32))).compute()
    assert np.array_equal(square, square.T)
    assert not square.diagonal().any()
    np.testing.assert_allclose(square, midspan.cdist(x), rtol=2e-5)


@pytest.mark.parametrize("shapes", [((1000,), (1000,)), ((3,), (9000,)), ((4, 200),)])
def test_a_block_stays_within_the_chunk_size(shapes):
    with dask.config.set({"array.chunk-size": 40_000}):
        lazy = midspan.dask.cdist(*(da.ones((*shape, 2), chunks=-1) for shape in shapes))
    assert 20_000 < np.prod(lazy.chunksize) * lazy.itemsize <= 40_000


def test_unknown_numbers_of_rows():
    x = whole_numbers(20)
    lazy = da.from_array(x, (3, 4))
    kept, some = x[x[:, 0] > 1], lazy[lazy[:, 0] > 1]
    assert_same(midspan.dask.cdist(some, lazy, 1), midspan.cdist(kept, x, 1))
    assert_same(midspan.dask.cdist(some, p=1), midspan.cdist(kept, p=1))
    assert_same(midspan.dask.nearest(some, lazy, 4, 1)[1], midspan.nearest(kept, x, 4, 1)[1])
    for sets, name in ((lazy, some), "b"), ((some,), "a"):
        with pytest.raises(ValueError, match=f"{name}.compute_chunk_sizes"):
            midspan.dask.nearest(*sets)


@each_metric
@pytest.mark.parametrize("dtype", [np.float32, np.int64, bool])
def test_pdist_and_its_median_take_a_metric(metric, dtype):
    x = np.random.default_rng(0).integers(0, 3, (150, 40)).astype(dtype)
    lazy = da.from_array(x, (70, 25))
    assert_same(midspan.dask.pdist(lazy, metric, chunks=4000), midspan.pdist(x, metric))
    assert_same(midspan.dask.pdist_median(lazy, metric=metric), midspan.pdist_median(x, metric))


X = whole_numbers(5)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("cdist", (X, X[:, :3]), "columns"),
        ("cdist", (X[0], X), "a has rank 1"),
        ("cdist", (np.stack([X] * 2), np.stack([X] * 3)), "broadcast"),
        ("cdist", (X, X, "sideways"), "cosine"),
        ("cdist", (X, X.astype(complex)), "^b .*complex"),
        ("nearest", (X, X[:, :3]), "columns"),
        ("nearest", (X, X[None]), "b has rank 3"),
        ("nearest", (X, X, 6), "k is 6"),
        ("nearest", (X, None, 5), "k is 5"),
        ("nearest", (X, X, 0), "k is 0"),
        ("nearest", (X, X, 1, -1), "p is -1"),
        ("pdist", (X[None],), "rank 3"),
    ],
)
def test_bad_arguments_are_refused_when_the_graph_is_built(name, arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        getattr(midspan.dask, name)(*arguments)

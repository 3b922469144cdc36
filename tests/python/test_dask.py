"""midspan.dask against one machine, with the graphs run in this process."""

import tracemalloc

import dask
import dask.array as da
import ml_dtypes
import numpy as np
import pytest
from dask.callbacks import Callback
from hypothesis import given, settings
from hypothesis import strategies as st

import midspan
import midspan.dask
from midspan.dask import _distances, _reduction, _search, _tally
from samples import KINDS, arrays, generators
from test_process import run_python

FLOATS = [np.dtype(t) for t in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]
DTYPES = FLOATS + [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
EVENS = st.sampled_from(["lower", "mean"])


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="sync"):
        yield


def assert_same(lazy, expected):
    assert isinstance(lazy, da.Array)
    actual = lazy.compute()
    assert lazy.dtype == actual.dtype == expected.dtype
    assert actual.shape == expected.shape
    assert lazy.shape == expected.shape or np.isnan(lazy.shape).any()
    assert np.asarray(actual).tobytes() == np.asarray(expected).tobytes(), (actual, expected)


def cut(rng, x, most=3):
    """x in uneven chunks, some of them empty."""
    edges = [[0, *sorted(rng.integers(n + 1, size=rng.integers(most))), n] for n in x.shape]
    return da.from_array(x, tuple(tuple(np.diff(e).tolist()) for e in edges), name=False)


def composed(x, p=2.0, squared=False, even="lower"):
    return midspan.median(midspan.pdist(x, p, squared=squared), even=even)


def spy(monkeypatch, module, name):
    calls, original = [], getattr(module, name)

    def record(*args, **options):
        calls.append((args, options))
        return original(*args, **options)

    monkeypatch.setattr(module, name, record)
    return calls


@settings(max_examples=400)
@given(arrays(DTYPES, st.lists(st.integers(1, 7), max_size=3).map(tuple)), generators, st.data())
def test_median(pair, rng, data):
    plain, laid_out = pair
    axes = data.draw(st.permutations(range(-plain.ndim, 0)))[: rng.integers(4)]
    axis = data.draw(st.sampled_from([None, tuple(axes), *axes]))
    options = {"keepdims": data.draw(st.booleans()), "even": data.draw(EVENS)}
    if plain.dtype == ml_dtypes.bfloat16 and not laid_out.dtype.isnative:
        laid_out = plain  # Dask cannot join such chunks.
    with dask.config.set({"array.chunk-size": data.draw(st.sampled_from(["64B", "1MiB"]))}):
        lazy = midspan.dask.median(cut(rng, laid_out), axis, **options)
    assert_same(lazy, midspan.median(plain, axis, **options))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("side", ["sampled", "lowest", "highest"])
def test_every_round_of_the_search(monkeypatch, dtype, side):
    """Tallies of 16 entries, and first brackets that miss, take small inputs to the last round."""
    for module in _tally, _search:
        monkeypatch.setattr(module, "BITS_PER_ROUND", 4)
    monkeypatch.setattr(_tally, "_MOST_PENDING", 10)
    if side != "sampled":
        begin = _search.begin

        def missing(form, question, *guesses):
            return begin(form, question, *[(getattr(form, side),) * 2] * len(guesses))

        monkeypatch.setattr(_search, "begin", missing)
    rng = np.random.default_rng(1)
    for make in KINDS.values():
        x = make(rng, (3000,), dtype)
        with np.errstate(invalid="ignore"):
            x = x[x == x]
        for values in x, x[x.astype(np.float64).argsort()]:
            lazy = midspan.dask.median(cut(rng, values, 4), even="mean")
            assert_same(lazy, midspan.median(values, even="mean"))
        assert_same(midspan.dask.quantile(cut(rng, x, 4), [1, 0.3]), midspan.quantile(x, [1, 0.3]))


@pytest.mark.parametrize("even", ["lower", "mean"])
def test_large_inputs_that_defeat_a_sample(even):
    rng = np.random.default_rng(2)
    noise = rng.standard_normal(400_000)
    for x in (
        np.sort(noise),
        np.where(np.arange(noise.size) % 2, 1e300, -1e-300) * abs(noise),
        rng.permutation(noise.size) + 2**62,
        rng.permutation(noise.size).astype(np.uint64) + np.uint64(2**63 - 200_000),
        np.where(abs(noise) < 1, 0 * noise, noise).astype(np.float32),
        np.where(noise > 4, np.nan, noise),
        np.repeat([-np.inf, np.inf], 1000),
        noise > 0,
    ):
        lazy = midspan.dask.median(cut(rng, x, 30), even=even)
        assert_same(lazy, midspan.median(x, even=even))


def test_the_first_zero_or_nan_is_the_first_in_row_major_order():
    for first in -0.0, -np.nan:
        x = np.array([[-1, 1, first, -first], [-first] * 4])
        assert_same(midspan.dask.median(da.from_array(x, (2, 2))), np.float64(first))
        assert_same(midspan.dask.median(x), np.float64(first))


def test_unknown_chunk_sizes():
    x = np.random.default_rng(3).standard_normal((200, 3))
    lazy = da.from_array(x, (30, 3))
    assert_same(midspan.dask.median(lazy[lazy > 1]), midspan.median(x[x > 1]))
    assert_same(midspan.dask.median(lazy[lazy > 99]), midspan.median(x[x > 99]))
    rows, lazy_rows = x[x[:, 0] > 0], lazy[lazy[:, 0] > 0]
    assert_same(midspan.dask.median(lazy_rows, 1), midspan.median(rows, 1))
    assert_same(midspan.dask.pdist_median(lazy_rows), composed(rows))
    for call in midspan.dask.pdist, lambda x: midspan.dask.median(x, 0):
        with pytest.raises(ValueError, match="compute_chunk_sizes"):
            call(lazy_rows)
    for empty, axis in (lazy[lazy > 99], 0), (lazy.astype(int)[lazy > 99], None):
        with pytest.raises(ValueError, match="empty"):
            midspan.dask.median(empty, axis).compute()


@pytest.mark.parametrize("shape", [(0, 3), (1, 3), (4, 0), (0, 0)])
def test_empty_inputs(shape):
    x = np.ones(shape, np.float32)
    for lazy in x, da.from_array(x, 2):
        assert_same(midspan.dask.median(lazy, keepdims=True), midspan.median(x, keepdims=True))
        assert_same(midspan.dask.pdist(lazy), midspan.pdist(x))
        assert_same(midspan.dask.pdist_median(lazy), composed(x))
        for axis in np.flatnonzero(shape):
            assert_same(midspan.dask.median(lazy, axis), midspan.median(x, axis))


@settings(max_examples=150)
@given(
    arrays([*FLOATS, np.dtype(np.int64)], st.tuples(st.integers(0, 40), st.integers(0, 5))),
    st.sampled_from([(0, False), (0.5, False), (1, False), (2, False), (2, True), (np.inf, False)]),
    EVENS,
    st.sampled_from([None, *FLOATS]),
    generators,
)
def test_distances(pair, metric, even, dtype, rng):
    x, (p, squared) = pair[0], metric
    if x.dtype == np.int64:
        x = (x >> 11) + 2**60  # a wider span may be refused
    options = {"squared": squared, "propagate_nan": even == "mean", "dtype": dtype}
    lazy = midspan.dask.pdist(cut(rng, x), p, chunks=97, **options)
    assert_same(lazy, midspan.pdist(x, p, **options))
    lazy = midspan.dask.pdist_median(cut(rng, x), p, squared=squared, even=even)
    assert_same(lazy, composed(x, p, squared, even))
    assert_same(lazy, midspan.pdist_median(x, p, squared=squared, even=even))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("kind", ["normal", "sorted clusters", "ties", "gram"])
def test_pdist_median_computes_the_distances_once(monkeypatch, dtype, kind):
    rng = np.random.default_rng(4)
    x = {
        "normal": rng.standard_normal((2500, 3)),
        "sorted clusters": rng.standard_normal((2500, 3)) + np.arange(2500)[:, None] // 500 * 50,
        "ties": rng.integers(2, size=(2500, 3)),
        "gram": rng.standard_normal((600, 80)),
    }[kind].astype(dtype)
    expected = composed(x, even="mean")
    assert_same(midspan.dask.pdist(cut(rng, x), chunks=10**6 // 7), midspan.pdist(x))
    monkeypatch.setattr(_distances, "_TASK_WORK", 1 << 22)
    calls = spy(monkeypatch, midspan, "pdist")
    assert_same(midspan.dask.pdist_median(cut(rng, x), even="mean"), expected)
    computed = sum(options.get("stop", 0) - options.get("start", 0) for _, options in calls)
    assert computed == len(x) * (len(x) - 1) // 2


def test_pdist_median_never_holds_the_distances():
    x = np.random.default_rng(5).standard_normal((10_000, 2))
    midspan.dask.pdist_median(x[:200]).compute()  # Dask imports 16 MB on first use.
    tracemalloc.start()
    try:
        midspan.dask.pdist_median(x).compute()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 40e6  # of 400e6


@pytest.mark.parametrize(
    ("shape", "chunks", "axis"),
    [((40, 50, 60), (1, 50, 60), 0), ((30_000, 3), (1000, 3), 0), ((9, 9, 900), 9, (0, 2))],
)
def test_tasks_along_a_chunked_axis_stay_small(shape, chunks, axis):
    x = np.random.default_rng(6).standard_normal(shape)
    sizes = []
    with (
        dask.config.set({"array.chunk-size": "32KiB"}),
        Callback(posttask=lambda key, value, *_: sizes.append(getattr(value, "nbytes", 0))),
    ):
        lazy = midspan.dask.median(da.from_array(x, chunks), axis)
        assert_same(lazy, midspan.median(x, axis))
        # Unfused, so that the callback sees every intermediate chunk.
        lazy.compute(optimize_graph=False)
    assert 0 < max(sizes) <= 1.25 * 32 * 1024  # Dask's own tolerance


def test_a_task_asks_for_one_thread(monkeypatch):
    spies = [spy(monkeypatch, midspan, name) for name in ("pdist", "median", "kthvalue")]
    x = da.ones((300, 4), chunks=100)
    lazy = [f(x) for f in (midspan.dask.pdist, midspan.dask.pdist_median, midspan.dask.median)]
    lazy.append(midspan.dask.median(x, 0))
    for calls in spies:
        calls.clear()
    dask.compute(lazy, scheduler="threads")
    for calls in spies:
        assert {options.get("threads") for _, options in calls} == {1}


def never_computed(shape, dtype):
    def fail(chunk):
        raise AssertionError("a chunk was computed")

    return da.zeros(shape, chunks=2).map_blocks(fail, meta=np.empty((0,) * len(shape), dtype))


def test_building_computes_nothing_and_names_every_argument():
    x = never_computed((6, 4), np.float32)
    lazy = [midspan.dask.pdist(x, **o) for o in ({}, {"p": 1}, {"squared": True}, {"chunks": 2})]
    lazy += [midspan.dask.pdist(x, dtype=t) for t in (np.float16, ml_dtypes.bfloat16)]
    lazy += [midspan.dask.pdist_median(x, **o) for o in ({}, {"p": 1}, {"even": "mean"})]
    lazy += [midspan.dask.median(x, a, keepdims=k) for a in (None, 0, 1) for k in (False, True)]
    assert len({array.name for array in lazy}) == len(lazy)


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "options"),
    [
        ("median", (4, 4), "f4", {"axis": 2}),
        ("median", (4, 4), "f4", {"axis": (0, -2)}),
        ("median", (4, 4), "f4", {"axis": 1.0}),
        ("median", (4, 4), "f4", {"even": "upper"}),
        ("median", (4, 0), "f4", {"axis": 1}),
        ("median", (4, 0), "i4", {}),
        ("median", (4,), "c8", {}),
        ("pdist", (4,), "f4", {}),
        ("pdist", (4, 4), "O", {}),
        ("pdist", (4, 4), "f4", {"p": -1}),
        ("pdist", (4, 4), "f4", {"p": "2"}),
        ("pdist", (4, 4), "f4", {"dtype": int}),
        ("pdist_median", (4, 4, 4), "f4", {}),
        ("pdist_median", (4, 4), "f4", {"p": 1, "squared": True}),
        ("pdist_median", (4, 4), "f4", {"even": "upper"}),
    ],
)
def test_bad_arguments_fail_at_once_as_on_one_machine(name, shape, dtype, options):
    single = getattr(midspan, name)
    with pytest.raises((TypeError, ValueError)) as expected:
        single(np.zeros(shape, dtype), **options)
    for x in never_computed(shape, dtype), np.zeros(shape, dtype):
        with pytest.raises(expected.type) as actual:
            getattr(midspan.dask, name)(x, **options)
        assert str(actual.value) == str(expected.value)


def test_faults_that_only_dask_has():
    x = da.ones((4, 4), chunks=2)
    for call in midspan.dask.median, midspan.dask.pdist, midspan.dask.pdist_median:
        with pytest.raises(TypeError, match="masked"):
            call(da.ma.masked_less(x, 0))
    with pytest.raises(ValueError, match=r"[Cc]hunks"):
        midspan.dask.pdist(x, chunks=((2, 2),))
    with pytest.raises(TypeError, match="a chunk of it has float32"):
        midspan.dask.median(x.map_blocks(np.float32, dtype=np.float64)).compute()


def test_values_that_change_between_rounds_are_an_error(monkeypatch):
    shifts, checked = iter(range(100)), _reduction._checked
    monkeypatch.setattr(
        _reduction, "_checked", lambda c, form: checked(c * 4 ** next(shifts), form)
    )
    monkeypatch.setattr(_tally, "BITS_PER_ROUND", 1)
    with pytest.raises(RuntimeError, match="changed between rounds"):
        midspan.dask.median(da.arange(1.0, 9000.0, chunks=4500)).compute()


def test_dask_is_optional():
    script = """
import sys, midspan
assert "dask" not in sys.modules
sys.modules["dask"] = None
try:
    import midspan.dask
except ModuleNotFoundError as error:
    print(error)
"""
    assert "midspan.dask needs Dask: pip install" in run_python("-c", script)

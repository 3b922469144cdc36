"""midspan.dask's quantiles, MAD and nanmedian against one machine, run in this process."""

import dask
import dask.array as da
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import midspan
import midspan.dask
from midspan.dask import _reduction
from samples import arrays, generators
from test_dask import DTYPES, cut, never_computed, spy
from test_statistics import METHODS

QUANTILES = st.sampled_from([0, 0.3, 1, [0.9, 0.1, 0.9], [[0.5], [0.01]], []])
ARGUMENTS = {
    "nanmedian": {"even": st.sampled_from(["lower", "mean"])},
    "quantile": {"q": QUANTILES, "method": st.sampled_from(METHODS)},
    "mad": {"scale": st.sampled_from([1, 3, "normal"])},
}
ARGUMENTS |= {"nanquantile": ARGUMENTS["quantile"], "nanmad": ARGUMENTS["mad"]}


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="sync"):
        yield


def assert_agrees(name, lazy, x, **options):
    """A zero's sign and a NaN's bits are free."""
    result = getattr(midspan.dask, name)(lazy, **options)
    actual, expected = result.compute(), getattr(midspan, name)(x, **options)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    with np.errstate(invalid="ignore"):
        same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    assert same.all(), (actual, expected)


@given(arrays(DTYPES, st.lists(st.integers(1, 7), max_size=3).map(tuple)), generators, st.data())
def test_any_call(pair, rng, data):
    plain, laid_out = pair
    if plain.dtype == ml_dtypes.bfloat16 and not laid_out.dtype.isnative:
        laid_out = plain  # Dask cannot join such chunks.
    axes = data.draw(st.permutations(range(-plain.ndim, 0)))[: rng.integers(4)]
    name = data.draw(st.sampled_from(list(ARGUMENTS)))
    common = {"axis": st.sampled_from([None, tuple(axes), *axes]), "keepdims": st.booleans()}
    options = data.draw(st.fixed_dictionaries(ARGUMENTS[name] | common))
    with dask.config.set({"array.chunk-size": data.draw(st.sampled_from(["64B", "1MiB"]))}):
        assert_agrees(name, cut(rng, laid_out), plain, **options)


def statistics(q):
    yield from (("nanmedian", {"even": "mean"}), ("quantile", {"q": q}), ("nanquantile", {"q": q}))
    yield from (("mad", {}), ("nanmad", {}), ("nanmad", {"scale": "normal"}))


def test_large_and_awkward_inputs():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal(150_000)
    ticks = rng.integers(-(2**63) + 1, 2**63, noise.size)
    for x in (
        np.where(noise > 1, np.nan, noise),
        np.sort(np.where(noise > -3, np.nan, noise)).astype(np.float32),
        np.full(100, np.nan),
        np.where(noise > -0.5, np.inf, noise),
        np.repeat([-np.inf, 0, np.inf], 10),
        ticks,
        np.where(noise > 2, np.datetime64("NaT", "ns"), ticks.view("M8[ns]")),
        np.array([1, 8, 3, 40], ">m8[s]"),
        noise > 0,
    ):
        for name, options in statistics([0.999, 0, 0.25]):
            assert_agrees(name, cut(rng, x, 6), x, **options)
    assert_agrees("quantile", da.from_array(noise, 50_000), noise, q=np.linspace(0, 1, 101))


def test_all_quantiles_share_one_reading(monkeypatch):
    x = np.random.default_rng(1).standard_normal(400_000)
    scans = spy(monkeypatch, _reduction, "scan")
    assert_agrees("quantile", da.from_array(x, 100_000), x, q=[0, 0.05, 0.5, 0.95, 1])
    assert len(scans) == 4


def test_unknown_and_empty_sizes():
    x = np.random.default_rng(2).standard_normal(200)
    lazy = da.from_array(x, 30)
    for name, options in statistics([0.2, 0.7]):
        for least in 1, 99:
            assert_agrees(name, lazy[lazy > least], x[x > least], **options)


def test_building_computes_nothing_and_names_every_argument():
    x, api = never_computed((6, 4), np.float32), midspan.dask
    lazy = [getattr(api, name)(x, **options) for name, options in statistics(0.5)]
    lazy += [
        api.median(x, even="mean"),
        api.quantile(x, [0.5]),
        api.quantile(x, 0.5, method="hazen"),
    ]
    assert len({array.name for array in lazy}) == len(lazy)
    for call, words in [
        (lambda: api.quantile(x, 50), "percentile"),
        (lambda: api.nanquantile(x, 0.5, method="cubic"), "cubic"),
        (lambda: api.mad(x, scale=0), "scale is 0"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()

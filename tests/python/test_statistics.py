"""Quantiles, the MAD, masks and dates, against NumPy, SciPy and exact arithmetic."""

import tracemalloc
from fractions import Fraction

import ml_dtypes
import numpy as np
import pandas as pd
import pytest
from astropy.nddata import CCDData
from astropy.table import MaskedColumn
from astropy.units import m
from astropy.utils.masked import Masked
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import median_abs_deviation

import midspan
from samples import LAYOUTS, arrays, generators

PICKING = ["lower", "higher", "nearest", "inverted_cdf", "closest_observation"]
METHODS = [*PICKING, "linear", "midpoint", "averaged_inverted_cdf", "interpolated_inverted_cdf"]
METHODS += ["hazen", "weibull", "median_unbiased", "normal_unbiased"]
FLOATS = [np.dtype(t) for t in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]
DTYPES = FLOATS + [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
AXES = [None, 0, -1, (0, 2), ()]
STATISTICS = {
    "median": lambda x, *a, **o: midspan.median(x, *a, even="mean", **o),
    "nanmedian": lambda x, *a, **o: midspan.nanmedian(x, *a, even="mean", **o),
    "quantile": lambda x, *a, **o: midspan.quantile(x, 0.3, *a, **o),
    "nanquantile": lambda x, *a, **o: midspan.nanquantile(x, 0.3, *a, **o),
    "mad": midspan.mad,
    "nanmad": midspan.nanmad,
}
each_statistic = pytest.mark.parametrize("statistic", STATISTICS.values(), ids=STATISTICS)
X = np.random.default_rng(0).standard_normal((9, 4, 11))


@pytest.mark.parametrize("method", METHODS)
def test_quantiles_are_numpys(method):
    holed = np.where(X > 1.5, np.nan, X)
    for q in 0.3, 1, [0.9, 0, 0.25, 0.9], np.linspace(0, 1, 12).reshape(3, 4).T:
        for axis in AXES:
            for keepdims in False, True:
                options = {"method": method, "keepdims": keepdims}
                for x in X, holed:
                    expected = np.quantile(x, q, axis, **options)
                    actual = midspan.quantile(x, q, axis, **options)
                    assert_allclose(actual, expected, 1e-14, 1e-15, strict=True)
        expected = np.nanquantile(holed, q, 0, method=method)
        assert_allclose(midspan.nanquantile(holed, q, 0, method=method), expected, 1e-14, 1e-15)


@pytest.mark.parametrize("dtype", [*DTYPES, np.dtype(bool)], ids=str)
def test_the_types_of_results(dtype):
    x, between = np.array([0, 1, 1]).astype(dtype), dtype if dtype in FLOATS else np.float64
    for method in METHODS:
        assert midspan.quantile(x, [0.5], method=method).dtype == (
            dtype if method in PICKING else between
        )
    assert type(midspan.quantile(x, 0.25)) is type(midspan.mad(x)) is np.dtype(between).type
    assert midspan.quantile(x, 0.25) == 0.5
    assert midspan.quantile(x[None], [], 1).shape == (0, 1)


def test_interpolation_neither_overflows_nor_wraps():
    assert midspan.quantile([1, np.inf, np.inf], 0.75) == np.inf
    assert midspan.quantile(np.float32([-3e38, 3e38]), 0.75) == np.float32(1.5e38)
    assert midspan.quantile(np.int8([-128, 127]), 0.5) == -0.5
    assert midspan.mad(np.uint8([0, 255])) == 127.5


def test_out():
    x, q = X.astype(np.float32), np.array([[0.1, 0.2], [0.7, 0.4]])
    for out in np.empty((2, 2, 4, 11), np.float32), np.empty((11, 4, 2, 2), np.float32).T:
        assert midspan.quantile(x, q, 0, out=out) is out
        assert_array_equal(out, midspan.quantile(x, q, 0))
    wide = midspan.quantile(x, 0.1, 0, out=np.empty((4, 11)))
    assert_allclose(wide, np.quantile(x.astype(float), 0.1, 0), 1e-15)
    with pytest.raises(ValueError, match=r"out has shape \(4, 11\); it must have \(1, 4, 11\)"):
        midspan.quantile(x, [0.1], 0, out=wide)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2"])
@pytest.mark.parametrize("scale", [1, 2.5, "normal"])
def test_the_mad_is_scipys(dtype, scale):
    x = (100 * X[1:]).astype(dtype)
    tolerance = 2e-7 if dtype == "f4" else 1e-15
    for axis in None, 0, 2:
        expected = median_abs_deviation(x, axis, scale=scale)
        assert_allclose(midspan.mad(x, axis, scale=scale), expected, tolerance)
    holed = np.where(X[1:] > 1, np.nan, x)
    for function, policy in (midspan.mad, "propagate"), (midspan.nanmad, "omit"):
        expected = median_abs_deviation(holed, 0, scale=scale, nan_policy=policy)
        assert_allclose(function(holed, 0, scale=scale), expected, tolerance)


@given(
    arrays(DTYPES, st.tuples(st.integers(1, 40), st.integers(1, 5))),
    st.sampled_from(list(STATISTICS.values())),
    generators,
)
def test_what_is_left_out_might_as_well_not_be_there(pair, statistic, rng):
    plain, x = pair
    where = rng.random([(), plain.shape, plain.shape[1:], (len(x), 1)][rng.integers(4)]) < 0.8
    mask = LAYOUTS["backwards"](rng.random(x.shape) < rng.random())
    for given_x, keep in (
        (x, np.broadcast_to(where, x.shape)),
        (np.ma.array(x, mask=mask), where & ~mask),
    ):
        result = statistic(given_x, 0, where=where)
        if given_x is not x:
            assert_array_equal(result.mask, ~keep.any(0))
        expected = [
            statistic(c[k]) if k.any() else np.nan for c, k in zip(plain.T, keep.T, strict=True)
        ]
        with np.errstate(invalid="ignore"):
            assert_array_equal(np.asarray(result).astype(float), [float(e) for e in expected])


def test_where_broadcasts_over_any_axes():
    where = X[0] < 1
    holed = np.where(where, X, np.nan)
    for axis in AXES:
        for keepdims in False, True:
            actual = midspan.quantile(X, [0.2, 1], axis, where=where.tolist(), keepdims=keepdims)
            assert_array_equal(
                actual, midspan.nanquantile(holed, [0.2, 1], axis, keepdims=keepdims)
            )


def test_indices_count_the_places_left_out():
    x = np.ma.array([[7, 9, 8, 7, 1], [1] * 5], mask=[[1, 0, 0, 0, 1], [1] * 5])
    values, indices = midspan.median(x, 1, return_indices=True)
    assert (values.tolist(), indices.tolist()) == ([8, None], [2, None])
    assert midspan.median(
        x.data[0], where=[False, False, False, True, False], return_indices=True
    ) == (7, 3)


def test_nothing_left_of_integers_is_an_error_that_writes_nothing():
    x, where, out = np.arange(4).reshape(2, 2), [True, False], np.full(2, -1)
    for call in midspan.median, lambda *a, **o: midspan.quantile(a[0], 0.5, 0, method="lower", **o):
        with pytest.raises(ValueError, match=r"where leaves nothing for the result at \(1,\)"):
            call(x, 0, where=where, out=out)
    assert out.tolist() == [-1, -1]
    assert midspan.median(x, 0, where=True, out=out) is out
    assert out.tolist() == [0, 1]
    with pytest.raises(ValueError, match="where leaves nothing of x, and int64 has no NaN"):
        midspan.median(x, where=False)


VALUES, HIDDEN = np.uint16([[1, 9], [900, 9], [3, 9]]), np.array([[0, 1], [1, 1], [0, 1]], bool)


@each_statistic
@pytest.mark.parametrize(
    ("x", "kind"),
    [
        (np.ma.array(VALUES, mask=HIDDEN), np.ma.MaskedArray),
        (MaskedColumn(VALUES, mask=HIDDEN), np.ma.MaskedArray),
        (CCDData(VALUES, mask=HIDDEN, unit="adu"), np.ma.MaskedArray),
        (Masked(VALUES, mask=HIDDEN), Masked),
        (Masked(VALUES * m, mask=HIDDEN), Masked),
        (pd.DataFrame(VALUES, dtype="UInt16").mask(HIDDEN), np.ma.MaskedArray),
    ],
    ids=lambda each: type(each).__name__,
)
def test_each_kind_of_mask(statistic, x, kind):
    result = statistic(x, 0)
    assert isinstance(result, kind)
    assert result.mask.tolist() == [False, True]
    assert statistic(x) == np.asarray(result)[0] == statistic([1, 3])
    assert statistic(x, where=False).mask


def test_masked_results():
    x = np.ma.array(VALUES, mask=HIDDEN)
    assert midspan.median(x[:, 1]) is np.ma.masked
    assert midspan.quantile(x, [0, 1], 0, keepdims=True).tolist() == [[[1, None]], [[3, None]]]
    assert midspan.median(np.ma.array(VALUES), 0).tolist() == [3, 9]
    assert midspan.quantile(x, [], 0).mask.shape == (0, 2)
    assert midspan.quantile(VALUES, [], 0, method="lower", where=~HIDDEN).shape == (0, 2)
    out = np.empty(2, np.uint16)
    assert midspan.median(x, 0, out=out).tolist() == [1, None]
    assert out[0] == 1


@each_statistic
def test_a_masked_stack_is_read_in_place(statistic):
    x = np.random.default_rng(1).integers(2**16, size=(200, 10_000), dtype=np.uint16)
    where = x % 3 > 0
    for stack in np.ma.array(x, mask=x < 99), Masked(x, mask=x < 99):
        tracemalloc.start()
        try:
            statistic(stack, 0, where=where)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert peak < where.nbytes / 4


@pytest.mark.parametrize("dtype", ["Int64", "UInt64", "int64[pyarrow]"])
def test_pandas_nullable_integers_stay_exact(dtype):
    column = pd.Series([2**60 + 3, None, 2**60 + 1, 2**60 + 2], dtype=dtype)
    for x in column, column.array, pd.Index(column), column.to_frame(), column.dropna().to_frame():
        assert int(midspan.median(x)) == int(midspan.nanmedian(x)) == 2**60 + 2
        assert midspan.mad(x) == 1


def test_a_frame_of_mixed_columns_gives_what_pandas_does():
    frame = pd.DataFrame(
        {
            "a": pd.array([1, None, 4, 9], "Int8"),
            "b": pd.array([None, 0.5, 2, None], "Float32"),
            "c": [1, np.nan, 3, 4],
            "d": pd.array([5, 6, None, 8], "double[pyarrow]"),
        }
    )
    q = [0.25, 0.5]
    assert_array_equal(midspan.nanquantile(frame, q, 0), frame.quantile(q).astype(float))
    assert_array_equal(midspan.median(frame, 0, even="mean").filled(), [4, 1.25, np.nan, 6])
    assert midspan.median(pd.array([True, None, True, False])) is np.True_
    with pytest.raises(TypeError, match="nulls"):
        midspan.median(frame.assign(name=list("wxyz")))


@pytest.mark.parametrize("dtype", ["M8[ns]", ">M8[D]", "m8[5s]"])
def test_dates_and_durations(dtype):
    ticks = [2**62 + each for each in (7, 1, 100, 4)]
    x = np.array([*ticks, "NaT"], dtype)
    native = x.dtype.newbyteorder("=")
    for actual, expected in [
        (midspan.nanmedian(x), 2**62 + 4),
        (midspan.median(x[:4], even="mean"), int(Fraction(ticks[0] + ticks[3], 2))),
        (midspan.nanquantile(x, 0.9), 2**62 + 72),
        (midspan.kthvalue(x, 4), 2**62 + 100),
    ]:
        assert (actual.dtype, actual.astype(np.int64)) == (native, expected)
    deviation = midspan.nanmad(x)
    assert (deviation.dtype, deviation.astype(np.int64)) == ((x - x).dtype, 3)
    for statistic in midspan.median, midspan.mad, lambda x, **o: midspan.quantile(x, 0, **o):
        assert np.isnat(statistic(x))
        assert np.isnat(statistic(x, where=False))
    with pytest.raises(TypeError, match="remove any NaT"):
        midspan.pdist(x[None])


def test_pandas_dates():
    dates = pd.Series(pd.to_datetime(["2020-01-01", None, "2020-01-04"]))
    for x in dates, dates.astype("timestamp[us][pyarrow]"):
        assert midspan.nanmedian(x, even="mean") == dates.median()
    assert midspan.median(x) == dates[0]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"q": 95}, ValueError, "q.* is 95.*percentile"),
        ({"q": [0.5, -0.1]}, ValueError, "q.* is -0.1"),
        ({"q": np.nan}, ValueError, "q.* is -?nan"),
        ({"q": "0.5"}, TypeError, "q has dtype <U3"),
        ({"q": None}, TypeError, "q has dtype object"),
        ({"q": np.ma.array([0.5])}, TypeError, "^q is masked.*numbers from 0 to 1"),
        ({"method": "cubic"}, ValueError, "cubic.*hazen"),
        ({"method": "linear\0"}, ValueError, "method is"),
        ({"method": 7}, ValueError, "method is 7"),
        ({"where": [1] * 11}, TypeError, "where has dtype int64; it must be boolean"),
        ({"where": [True] * 4}, ValueError, r"where has shape \(4,\).*\(9, 4, 11\)"),
        ({"where": X[None] > 0, "axis": ()}, ValueError, "where has shape"),
        ({"where": np.ma.array(X) > 0}, TypeError, r"where.filled\(False\)"),
        ({"where": pd.array([True] * 10 + [None])}, TypeError, "^where .* fill it with False"),
        ({"scale": 0}, ValueError, "scale is 0"),
        ({"scale": -1}, ValueError, "scale is -1"),
        ({"scale": "gauss"}, ValueError, "scale is 'gauss'.*'normal'"),
    ],
)
def test_errors_name_the_cause(options, error, words):
    function, q = (midspan.mad, {}) if "scale" in options else (midspan.quantile, {"q": 0.5})
    with pytest.raises(error, match=words):
        function(X, **q | options)

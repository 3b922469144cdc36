"""median_filter and rolling_median, against a sort of each box, SciPy, Bottleneck and pandas."""

import bottleneck
import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.exceptions import AxisError
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from scipy import ndimage

import midspan

PADS = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
    "wrap": "wrap",
    "constant": "constant",
}
INTEGERS = [f"{kind}int{bits}" for kind in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", ml_dtypes.bfloat16, "float32", "float64"]
each_mode = pytest.mark.parametrize("mode", PADS)


def sample(shape, dtype="float64", gaps=0.0):
    rng = np.random.default_rng(0)
    if dtype in INTEGERS:
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    x = rng.standard_normal(shape)
    x[rng.random(shape) < gaps] = np.nan
    return x > 0 if dtype == "bool" else x.astype(dtype)


def by_sorting(x, size, mode="reflect", cval=0):
    extra = {"constant_values": cval} if mode == "constant" else {}
    padded = np.pad(x, [(side // 2, (side - 1) // 2) for side in size], PADS[mode], **extra)
    boxes = np.sort(sliding_window_view(padded, size).reshape(*x.shape, -1))
    last = boxes[..., -1]
    return np.where(last != last, last, boxes[..., boxes.shape[-1] // 2])


@each_mode
@pytest.mark.parametrize("dtype", [*INTEGERS, *FLOATS, "bool"])
def test_every_type_and_mode_against_a_sort(dtype, mode):
    x = sample((9, 70), dtype)
    wide = x.astype(float) if dtype in FLOATS else x
    for size in (3, 3), (4, 4), (2, 9), (21, 150):
        found = midspan.median_filter(x, size, mode=mode, cval=1)
        assert found.dtype == x.dtype
        assert_array_equal(found.astype(wide.dtype), by_sorting(wide, size, mode, 1))


@each_mode
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        *(((50, 90), side) for side in (1, 2, 3, 5, 6, 7, 8, 15, 24)),
        ((500,), 30),
        ((30, 40, 3), (5, 5, 1)),
        ((9, 10, 11), 3),
        ((6, 5, 7, 4), (2, 1, 4, 3)),
    ],
)
def test_the_filter_is_scipys(shape, size, mode):
    for dtype in "uint8", "float32":
        x = sample(shape, dtype)
        wanted = ndimage.median_filter(x, size, mode=mode, cval=2)
        assert_array_equal(midspan.median_filter(x, size, mode=mode, cval=2), wanted, strict=True)


@pytest.mark.parametrize("size", [(3, 3), (5, 5), (2, 9), (12, 12)])
def test_nan_spreads_over_its_box_and_infinities_are_values(size):
    x = np.random.default_rng(0).choice([-np.inf, -1, -0.0, 0, 1, np.inf, np.inf], (60, 60))
    x[7, 0], x[40, 33] = np.nan, -np.nan
    assert_array_equal(midspan.median_filter(x, size), by_sorting(x, size))
    found = midspan.median_filter(x, size, mode="constant", cval=np.nan)
    assert_array_equal(found, by_sorting(x, size, "constant", np.nan))


@pytest.mark.parametrize("gaps", [0, 0.02, 0.7])
@pytest.mark.parametrize("window", [1, 2, 3, 10, 11, 101, 1000])
def test_the_rolling_median_is_bottlenecks_and_centres_as_pandas(window, gaps):
    x = sample(3000, gaps=gaps)
    for min_count in None, 1, (window + 1) // 2:
        found = midspan.rolling_median(x, window, min_count=min_count)
        assert_array_equal(found, bottleneck.move_median(x, window, min_count), strict=True)
        found = midspan.rolling_median(x, window, min_count=min_count, center=True)
        assert_array_equal(found, pd.Series(x).rolling(window, min_count, center=True).median())


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "bool", "float32"])
def test_rolling_along_each_axis(dtype, axis):
    x = sample((12, 30, 150), dtype)
    wanted = bottleneck.move_median(x.astype(float), 6, 2, axis)
    wanted = wanted.astype(dtype) if dtype == "float32" else wanted
    assert_array_equal(midspan.rolling_median(x, 6, axis, min_count=2), wanted, strict=True)


def test_means_do_not_overflow():
    assert midspan.rolling_median(np.float32([3e38, 3e38]), 2)[1] == np.float32(3e38)
    assert midspan.rolling_median(np.int64([2**63 - 1, 2**63 - 3]), 2)[1] == 2.0**63
    found = midspan.rolling_median([1, np.inf, np.inf, -np.inf], 2)
    assert_array_equal(found, [np.nan, np.inf, np.inf, np.nan])


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_mean_that_rounds_to_zero_is_positive(dtype):
    x = np.array([-ml_dtypes.finfo(dtype).smallest_subnormal, 0] * 40, dtype)
    assert not midspan.rolling_median(x, 2)[1:].view(np.uint8).any()


@pytest.mark.parametrize("dtype", FLOATS[:2])
def test_means_of_every_16_bit_float(dtype):
    every = np.arange(2**16, dtype=np.uint16)
    x = np.concatenate([every, np.random.default_rng(0).permutation(every)]).view(dtype)
    with np.errstate(all="ignore"):
        wide = x.astype(float)
        wanted = ((wide[:-1] + wide[1:]) / 2).astype(dtype).astype(float)
    assert_array_equal(midspan.rolling_median(x, 2)[1:].astype(float), wanted)


def test_a_window_longer_than_the_axis():
    x = sample(50, gaps=0.1)
    assert np.isnan(midspan.rolling_median(x, 51)).all()
    assert_array_equal(
        midspan.rolling_median(x, 2**62, min_count=1), pd.Series(x).expanding().median()
    )
    assert (midspan.rolling_median(x, 2**62, min_count=1, center=True) == np.nanmedian(x)).all()


def test_windows_too_large_for_the_workspace():
    x = sample(1_500_000, gaps=0.01)
    found = midspan.rolling_median(x, 1_000_000, min_count=5)
    assert_array_equal(found, bottleneck.move_median(x, 1_000_000, 5))
    image = sample((3, 4), "int32")
    assert_array_equal(midspan.median_filter(image, 1000), by_sorting(image, (1000, 1000)))


@pytest.mark.parametrize(
    "view",
    [
        np.transpose,
        lambda x: x[::-1, ::3],
        lambda x: x.astype(x.dtype.newbyteorder()),
        lambda x: np.broadcast_to(x[0], x.shape),
    ],
)
def test_layouts_and_threads_change_nothing(view):
    x = view(sample((300, 400), "float32", 0.001))
    plain = np.array(x, np.float32, order="C")
    for call in midspan.median_filter, midspan.rolling_median:
        for size in 5, 9:
            wanted = call(plain, size, threads=1)
            assert_array_equal(call(x, size, threads=3), wanted, strict=True)
            out = np.empty((len(x), 2 * x.shape[1]), np.float32)[:, ::2]
            assert call(x, size, out=out) is out
            assert_array_equal(out, wanted)


def test_mapped_files_and_other_inputs(tmp_path):
    x = sample((40, 50), "uint16")
    np.save(tmp_path / "x.npy", x)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", x.dtype, x.shape)
    midspan.median_filter(np.load(tmp_path / "x.npy", "r"), np.array([3, 5]), out=out)
    assert_array_equal(out, by_sorting(x, (3, 5)))
    assert midspan.median_filter([3, 1, 2], [np.int8(3)]).tolist() == [3, 2, 2]
    assert midspan.median_filter(2.5, 3) == 2.5
    assert midspan.median_filter(np.empty((0, 4)), 3).shape == (0, 4)
    assert midspan.rolling_median(np.empty((4, 0), int), 3).shape == (4, 0)
    for nullable in pd.Series([1, None, 4], dtype="Int64"), pl.Series([1, None, 4]):
        assert midspan.rolling_median(nullable, 3, min_count=1).tolist() == [1, 1, 2.5]
    with pytest.raises(TypeError, match="has nulls"):
        midspan.rolling_median(pl.Series([2**60 + 1, None]), 2)


@pytest.mark.parametrize(
    ("dtype", "cval"),
    [("int64", 2**63 - 1), ("int64", -(2**53) - 1), ("uint64", 2**64 - 1), ("int8", -128.0)],
)
def test_cval_is_exact(dtype, cval):
    assert int(midspan.median_filter(np.zeros(1, dtype), 3, mode="constant", cval=cval)[0]) == cval


@pytest.mark.parametrize(
    ("dtype", "cval"),
    [
        *(("uint8", cval) for cval in (256, -1, 0.5, np.nan, "3", None, 10**400)),
        ("int64", 2**63),
        ("int64", 2.0**63),
        ("uint64", -(2**60)),
        ("float16", 1e5),
        ("float32", 1e39),
        ("bool", 2),
    ],
)
def test_a_cval_that_the_type_cannot_hold(dtype, cval):
    with pytest.raises(ValueError, match=r"cval is .*; it must be"):
        midspan.median_filter(np.zeros(3, dtype), 3, mode="constant", cval=cval)


X = np.zeros((4, 5))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"size": 0}, "size is 0"),
        ({"size": (3, -1)}, r"size is \(3, -1\); each side must be 1 or more"),
        ({"size": (3, 3, 3)}, "of length 3; it must have a side for each of x's 2 axes"),
        ({"size": 2.5}, "size is 2.5"),
        ({"size": (3, "3")}, "a side in size is '3'"),
        ({"size": 10**6}, "too large"),
        ({"size": 3, "mode": "edge"}, "mode is 'edge'; it must be 'reflect', 'mirror'"),
        ({"size": 3, "out": X}, "out .* overlaps x"),
        ({"size": 3, "out": X.T.copy()}, "out has shape"),
        ({"size": 3, "out": X.astype(int)}, "out has dtype"),
        ({"window": 0}, "window is 0"),
        ({"window": 3, "min_count": 0}, "min_count is 0"),
        ({"window": 3, "min_count": 4}, "min_count is 4; it must be 1 to the window, 3"),
        ({"window": 3, "out": X[::-1]}, "out .* overlaps x"),
    ],
)
def test_refusals(arguments, words):
    call = midspan.median_filter if "size" in arguments else midspan.rolling_median
    with pytest.raises(ValueError, match=words):
        call(X, **arguments)


def test_axes_masks_and_types_are_refused():
    for x, axis in (X, 2), (X, -3), (X, 2**40), (1.0, 0):
        with pytest.raises(AxisError):
            midspan.rolling_median(x, 2, axis)
    for call in midspan.median_filter, midspan.rolling_median:
        with pytest.raises(TypeError, match="mask"):
            call(np.ma.masked_equal([1.0, 2, 3], 2), 3)
        for dtype in "complex128", "datetime64":
            with pytest.raises(TypeError, match=dtype):
                call(np.zeros(3, dtype), 3)

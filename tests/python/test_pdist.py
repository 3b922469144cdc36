from itertools import pairwise

import ml_dtypes
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import distance

import midspan
import reference
import samples
from reference import BFLOAT16, FLOATS, INTEGERS, assert_accurate, assert_same_bits, cast

inf, nan = np.inf, np.nan
POWERS = [0, 1e-6, 0.01, 0.1, 0.5, 0.9, 1, 1.7, 2, 3, 4, 7.5, 33, 1000, 1e30, inf]
COMMON_POWERS = [0, 0.5, 1, 1.7, 2, 3, inf]
powers = st.sampled_from(POWERS) | st.floats(1e-3, 200)


def check(x, p=2.0, **options):
    actual = midspan.pdist(x, p, **options)
    assert actual.dtype == x.dtype
    assert_accurate(actual, reference.pdist(x, p, **options))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("dtype", "difference", "p", "expected"),
    [
        (np.float32, [20, 10], 33, 20),
        (np.float32, [0.03, 0.02], 33, 0.03),
        (np.float64, [3, 7], 1000, 7),
        (np.float32, [3, 0], 1e-6, 3),
        (np.float32, [3e20, 4e20], 2, 5e20),
        (np.float32, [3e-25, 4e-25], 2, 5e-25),
        (np.float64, [3e200, 4e200], 2, 5e200),
        (np.float64, [3e-200, 4e-200], 2, 5e-200),
        (np.float16, [30000, 40000], 2, 49984),
        (BFLOAT16, [3, 4], 2, 5),
    ],
)
def test_distances_that_other_tools_get_wrong(dtype, difference, p, expected):
    actual = midspan.pdist(cast([difference, [0, 0]], dtype), p)
    assert float(actual[0]) == pytest.approx(expected, 1e-12 if dtype == np.float64 else 1e-5, 0)


def test_a_large_offset_does_not_swallow_small_differences():
    x = (30000 + np.arange(26, dtype=np.float32))[:, None]
    assert midspan.pdist(x)[:3].tolist() == [1, 2, 3]


def test_one_large_difference_does_not_swallow_many_small_ones():
    x = np.zeros((2, 65535), np.float32)
    x[0] = 1
    x[0, 0] = 4096
    assert midspan.pdist(x)[0] == pytest.approx(np.sqrt(4096**2 + 65534), 1e-5)


@given(
    samples.arrays(FLOATS, st.tuples(st.integers(0, 40), st.integers(0, 80))), powers, st.booleans()
)
def test_any_values_in_any_layout(pair, p, propagate_nan):
    plain, x = pair
    before = x.tobytes()
    actual = midspan.pdist(x, p, propagate_nan=propagate_nan)
    assert actual.dtype == plain.dtype
    assert_accurate(actual, reference.pdist(plain, p, propagate_nan=propagate_nan))
    assert x.tobytes() == before


@given(st.data(), st.sampled_from([16, 32, 64]), st.floats(1e-7, 1e4), st.integers(1, 5))
def test_one_pair_against_mpmath(data, width, p, columns):
    number = st.floats(width=width, allow_nan=False, allow_infinity=False)
    row = st.lists(number, min_size=columns, max_size=columns)
    x = np.array([data.draw(row), data.draw(row)], f"float{width}")
    assert_accurate(midspan.pdist(x, p), np.array([reference.distance_by_mpmath(*x, p)]))


@given(
    samples.arrays(FLOATS, st.tuples(st.integers(2, 40), st.integers(1, 80))),
    st.sampled_from(FLOATS),
    st.sampled_from([{"squared": True}] + [{"p": p} for p in COMMON_POWERS]),
)
def test_squared_and_any_output_type(pair, dtype, options):
    plain, x = pair
    actual = midspan.pdist(x, dtype=dtype, **options)
    assert actual.dtype == dtype
    assert_accurate(actual, reference.pdist(plain, **options), plain.dtype)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("p", POWERS)
def test_every_magnitude_from_subnormal_to_largest(rng, dtype, p):
    limits = ml_dtypes.finfo(dtype)
    exponents = np.linspace(limits.minexp - limits.nmant, limits.maxexp - 1, 20).astype(int)
    for columns in (2, 70):
        values = rng.uniform(-1.9, 1.9, (2, len(exponents), columns))
        check(cast(np.ldexp(values, exponents[:, None]).reshape(-1, columns), dtype), p)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("p", [0.5, 1, 1.2, 2, 3, 9, 20, np.inf])
def test_cells_at_the_lowest_value(rng, dtype, p):
    x = cast(rng.standard_normal((60, 70)), dtype)
    x[rng.random(x.shape) < 0.01] = ml_dtypes.finfo(dtype).min
    check(x, p)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_norm_just_below_the_limit_of_float64_is_finite(dtype):
    x = np.array([[1] * 7, [0] * 7], dtype)
    found = midspan.pdist(x, 0.002741557541071879, dtype=np.float64)
    assert found[0] == pytest.approx(1.7976931348622856e308, 1e-12)  # 7 ** (1 / p), by mpmath


def test_every_p_of_a_chain_on_every_mantissa(rng):
    x = np.zeros((40, 3), np.float32)
    for p in [*rng.uniform(0.3, 3, 60), *rng.uniform(3, 33, 20), *np.arange(0.5, 33, 0.5)]:
        x[:, 0] = np.ldexp(rng.uniform(1, 2, len(x)), rng.integers(-20, 20))
        x[:, 1:] = x[:, :1] * rng.integers(2, size=(len(x), 2))
        check(x, p)


@pytest.mark.parametrize("p", [1.001, 1.7, 2.999])
@pytest.mark.parametrize("exponent", [-60, -45, -25, -24, -17, -16, 13, 14, 15, 16, 60])
def test_a_fitted_power_at_the_edges_of_moderate_values(rng, p, exponent):
    x = np.ldexp(rng.uniform(1, 2, (60, 5)) * rng.choice([-1, 1], (60, 5)), exponent)
    x = x.astype(np.float32)
    x[1::4] = np.nextafter(x[::4], np.float32(0))
    x[2::4] = x[::4]
    x[50:, 0] = 1
    check(x, p)


@pytest.mark.parametrize("p", [1.001, 1.7, 2.999])
def test_a_fitted_power_of_tiny_differences_in_moderate_rows(rng, p):
    x = np.ldexp(rng.uniform(-2, 2, (120, 5)), np.repeat(np.arange(-75, -15, 2), 4)[:, None])
    x[:, 0] = 1
    check(x.astype(np.float32), p)


@pytest.mark.parametrize("odd", [1e-9, 1e9, nan])
def test_a_rows_fitted_power_does_not_depend_on_its_neighbours(rng, odd):
    b = rng.standard_normal((100, 8), np.float32)
    b[-1], b[-2, 0] = b[0], odd
    found = midspan.cdist(b[0] + rng.standard_normal((100, 8), np.float32) / 100, b, p=1.7)
    assert_same_bits(found[:, -1], found[:, 0])


@pytest.mark.parametrize("propagate_nan", [False, True])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("columns", [100, 300])
def test_the_maximum_norm_of_rows_with_few_outliers(rng, columns, dtype, propagate_nan):
    x = (rng.standard_t(5, (260, columns)) + 5).astype(dtype)
    # These rows escape the sample, and some pairs among them differ most where neither is far out.
    x[250:] = 5 + (x[250:] - 5) * np.linspace(0, 0.6, 10)[:, None]
    x[248] = x[0] + x[1] / 100
    x[[245, 246, 247], [3, 3, 90]] = inf, inf, nan
    with np.errstate(invalid="ignore"):
        steps = [abs(x[i + 1 :].astype(float) - x[i]) for i in range(len(x))]
    largest = (np.max if propagate_nan else np.nanmax)(np.concatenate(steps), axis=1)
    found = midspan.pdist(x, inf, propagate_nan=propagate_nan)
    np.testing.assert_array_equal(found, largest.astype(dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("tiny", [0, 0.4, 0.6, 1])
def test_equal_rows_are_told_from_nearly_equal_ones_among_many(rng, dtype, tiny):
    x = rng.integers(2, size=(250, 4)).astype(dtype)
    x[[7, 200], 0] = np.finfo(dtype).tiny ** tiny * np.array([1, 1 + np.finfo(dtype).eps])
    x[200, 1:] = x[7, 1:]
    check(x)


def _near_an_offset(rng, shape):
    return 1000 + 1e-3 * rng.standard_normal(shape)


def _clusters(rng, shape):
    centres = 100 * rng.standard_normal((2, shape[1]))
    return centres[rng.integers(2, size=shape[0])] + 1e-3 * rng.standard_normal(shape)


def _pairs_at_every_closeness(rng, shape):
    x = rng.standard_normal(shape)
    x[1::2] = x[::2] + x[1::2] * np.geomspace(1e-16, 2, shape[0] // 2)[:, None]
    return x


def _pairs_at_moderate_angles(rng, shape):
    """Around the point where a matrix product stops being good enough, with errors of one sign."""
    levels = np.linspace(-1.3, 1.3, shape[0])[:, None]
    return levels * (1 + 1e-4 * rng.standard_normal(shape))


def _one_dominant_column(rng, shape):
    x = rng.standard_normal(shape)
    x[:, 0] *= 4000
    return x


def _a_few_bad_rows(rng, shape):
    x = rng.standard_normal(shape)
    x[[3, 5, 7, 9], [0, -1, 1, 1]] = nan, 1e30, inf, inf
    x[2] = x[0]
    return x


HARD_DATA = [
    _near_an_offset,
    _clusters,
    _pairs_at_every_closeness,
    _pairs_at_moderate_angles,
    _one_dominant_column,
    _a_few_bad_rows,
]


@pytest.mark.parametrize("make", HARD_DATA)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("shape", [(150, 5), (130, 67), (70, 777), (10, 20001)], ids=str)
def test_data_that_cancels(rng, make, dtype, shape):
    check(cast(make(rng, shape), dtype))


@pytest.mark.parametrize("dtype", FLOATS[2:], ids=str)
@pytest.mark.parametrize("p", [0, 0.1, 0.5, 1, 1.7, 2, 3, inf])
def test_very_long_rows_of_equal_terms(dtype, p):
    """Equal terms round the same way at every step, which is the worst case for a running sum."""
    for rows, columns in ((3, 3_000_001), (40, 70_001)):
        levels = cast(np.linspace(0.1, 1.3, rows)[:, None] * 1e-30 ** (p == 0.1), dtype)
        exact = reference.pdist(levels, p) * reference.WIDE(columns) ** (1 / reference.WIDE(p or 1))
        assert_accurate(midspan.pdist(np.repeat(levels, columns, axis=1), p), exact)


@pytest.mark.parametrize("p", POWERS)
def test_equal_rows_give_exactly_zero(rng, p):
    for dtype in FLOATS:
        x = np.tile(cast(50 + rng.standard_normal((3, 131)), dtype), (30, 1))
        square = distance.squareform(midspan.pdist(x, p).astype(np.float64))
        assert not square[::3, ::3].any()
        assert square[::3, 1::3].all()


@pytest.mark.parametrize(
    ("a", "b", "p", "default", "propagated"),
    [
        ([nan, 1], [nan, 1], 0, 1, nan),
        ([inf, 1], [inf, 2], 0, 1, nan),
        ([inf, 0.0], [-inf, -0.0], 0, 1, 1),
        ([nan, 1], [0, 4], inf, 3, nan),
        ([nan, inf], [0, inf], inf, 0, nan),
        ([nan, inf], [0, 0], 2, nan, nan),
        ([inf, 1], [inf, 2], 1.5, nan, nan),
        ([inf, 1], [0, 2], 1.5, inf, inf),
    ],
)
def test_the_two_nan_rules(a, b, p, default, propagated):
    np.testing.assert_array_equal(midspan.pdist([a, b], p), [default])
    np.testing.assert_array_equal(midspan.pdist([a, b], p, propagate_nan=True), [propagated])


@pytest.mark.parametrize("p", COMMON_POWERS)
def test_agrees_with_pytorch(rng, p):
    x = rng.standard_normal((60, 37))
    x[[1, 2, 3], 4] = nan, inf, inf
    expected = torch.pdist(torch.from_numpy(x), p).numpy()
    np.testing.assert_allclose(midspan.pdist(x, p, propagate_nan=True), expected, 1e-12)


@pytest.mark.parametrize("dtype", [np.float64, bool, *INTEGERS], ids=str)
def test_agrees_with_scipy_and_takes_integers_as_float64(rng, dtype):
    x = rng.integers(0, 100, (50, 19)).astype(dtype)
    metrics = {1: "cityblock", 2: "euclidean", inf: "chebyshev"}
    for p, metric in metrics.items():
        np.testing.assert_allclose(
            midspan.pdist(x, p), distance.pdist(x, metric), 1e-12, strict=True
        )
    np.testing.assert_allclose(midspan.pdist(x, 3), distance.pdist(x, "minkowski", p=3), 1e-12)


@pytest.mark.parametrize("p", COMMON_POWERS)
@pytest.mark.parametrize("dtype", FLOATS[::2] + FLOATS[3:], ids=str)
@pytest.mark.parametrize("shape", [(600, 3), (210, 40), (130, 300), (11, 40001)], ids=str)
def test_same_bits_for_any_thread_count_and_range(rng, shape, dtype, p):
    x = rng.standard_normal(shape)
    x[::3] = _clusters(rng, shape)[::3] / 100
    x = cast(x, dtype)
    whole = midspan.pdist(x, p, threads=1)
    for threads in (2, 3, 16):
        assert_same_bits(midspan.pdist(x, p, threads=threads), whole)
    cuts = sorted([0, 1, 1, *rng.integers(whole.size, size=4), whole.size - 1, whole.size])
    parts = [midspan.pdist(x, p, start=a, stop=b) for a, b in pairwise(cuts)]
    assert_same_bits(np.concatenate(parts), whole)


@pytest.mark.parametrize("p", [0, 1, 2, 1.7, inf, "correlation"])
@pytest.mark.parametrize("shape", [(170, 4500), (193, 17000), (60, 30000)], ids=str)
def test_same_bits_when_long_rows_are_cut_up_for_many_threads(rng, shape, p):
    x = rng.standard_normal(shape, np.float32) + 3
    assert_same_bits(midspan.pdist(x, p, threads=64), midspan.pdist(x, p, threads=1))


@pytest.mark.parametrize("metric", ["cityblock", "euclidean", "chebyshev", "cosine", "hamming"])
@pytest.mark.parametrize("shape", [(193, 17000), (169, 47000)], ids=str)
def test_rows_long_enough_to_be_summed_in_segments(rng, shape, metric):
    x = rng.standard_normal(shape, np.float32) + 1
    x[-1] = x[1] + (rng.random(shape[1]) < 0.01)
    found = distance.squareform(midspan.pdist(x, metric))
    rows = [0, 1, 100, -1]
    np.testing.assert_allclose(found[rows], distance.cdist(x[rows], x, metric), 1e-5, 1e-13)


def test_offsets_past_32_bits():
    rows = 100_000
    x = np.arange(rows, dtype=np.float32)[:, None]
    assert midspan.pdist(x, start=rows * (rows - 1) // 2 - 6).tolist() == [1, 2, 3, 1, 2, 1]
    first = 70_000 * (2 * rows - 70_001) // 2
    assert midspan.pdist(x, start=first - 1, stop=first + 2).tolist() == [30_000, 1, 2]


def test_overlapping_and_repeated_rows(rng):
    series = rng.standard_normal(200).astype(np.float32)
    check(np.lib.stride_tricks.sliding_window_view(series, 90))
    check(np.broadcast_to(series, (30, 200)))
    check(np.broadcast_to(series[:50, None], (50, 100)))


@pytest.mark.parametrize("p", COMMON_POWERS)
def test_empty_shapes(p):
    for shape in [(0, 5), (1, 5), (0, 0)]:
        assert midspan.pdist(np.ones(shape, np.float32), p).shape == (0,)
    assert midspan.pdist(np.ones((3, 0), np.float32), p).tolist() == [0, 0, 0]

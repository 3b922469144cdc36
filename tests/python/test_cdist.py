"""cdist, the metrics and batches."""

import itertools

import numpy as np
import pytest
from scipy.spatial import distance

import midspan
from metric_reference import ANGULAR, HOSTILE, METRICS, assert_accurate, cdist, hostile
from reference import BFLOAT16, FLOATS, INTEGERS, assert_same_bits
from samples import LAYOUTS

A, B = hostile("plain", 9, 7, 5, np.float32)
each_metric = pytest.mark.parametrize("metric", METRICS)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", [*METRICS, 0, 0.5, 3])
@pytest.mark.parametrize("kind", HOSTILE)
def test_accuracy_on_hostile_rows(kind, metric, dtype):
    for shape in (1, 70, 33), (37, 21, 3), (3, 2, 700), (100, 4, 64):
        a, b = hostile(kind, *shape, dtype)
        assert_accurate(midspan.cdist(a, b, metric), cdist(a, b, metric), metric)
        pairs = cdist(b, b, metric)[np.triu_indices(len(b), 1)]
        assert_accurate(midspan.pdist(b, metric), pairs, metric)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", *ANGULAR])
@pytest.mark.parametrize("kind", HOSTILE)
def test_accuracy_where_products_are_used(kind, metric, dtype):
    a, b = hostile(kind, 450, 420, 70, dtype)
    assert_accurate(midspan.cdist(a, b, metric)[::13], cdist(a[::13], b, metric), metric)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "cosine"])
@pytest.mark.parametrize("columns", [8, 17, 32, 37, 1500])
def test_a_few_queries_find_their_copies_among_many_rows(columns, metric, dtype):
    rng = np.random.default_rng(columns)
    rows = rng.standard_normal((400, columns)).astype(dtype)
    queries = rows[[5, 210]].copy()
    rows[100:340:60] = queries[0] + np.logspace(-1, -4, 4)[:, None] * rows[0]
    rows[380] *= np.finfo(dtype).tiny ** 0.6
    found = midspan.cdist(queries, rows, metric, threads=1)
    assert found[0, 5] == found[1, 210] == 0
    assert_accurate(found, cdist(queries, rows, metric), metric)
    assert_same_bits(midspan.cdist(queries, rows, metric, threads=7), found)


@pytest.mark.parametrize("metric", ANGULAR)
@pytest.mark.parametrize("spread", [1e-3, 1e-5])
def test_small_angles_near_the_centre_and_far_from_it(spread, metric):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(64) + spread * rng.standard_normal((200, 64))
    x[1:5] *= -1  # the sample skips these
    x = x.astype(np.float32)
    assert_accurate(midspan.cdist(x, None, metric)[:10], cdist(x[:10], x, metric), metric)


@pytest.mark.parametrize("exponent", range(-28, -22))
def test_a_fitted_power_of_the_smallest_steps(exponent):
    x = np.ldexp(1 + np.arange(48)[:, None] * 2.0**-23, exponent).astype(np.float32)
    assert_accurate(midspan.cdist(x, x, 1.2), cdist(x, x, 1.2), 1.2)


@pytest.mark.parametrize("metric", [1, 2, 1.7, np.inf, "correlation"])
def test_two_sets_of_rows_long_enough_to_be_cut_up(metric):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal((rows, 16500), np.float32) + 1 for rows in (100, 193))
    b[-1] = a[1]
    b[1, -1] = 1e5  # only a panel's last piece shows it
    found = midspan.cdist(a, b, metric, threads=1)
    some = [0, 1, 50, -1]
    assert_accurate(found[np.ix_(some, some)], cdist(a[some], b[some], metric), metric)
    assert_same_bits(midspan.cdist(a, b, metric, threads=37), found)


def test_jaccard_counts_the_bits_of_every_piece():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 5, 140000)) < 0.3
    expected = distance.cdist(a, a, "jaccard"), distance.cdist(a, b, "jaccard")
    np.testing.assert_allclose(
        midspan.cdist(a, None, "jaccard", dtype=np.float32), expected[0], 1e-5
    )
    np.testing.assert_allclose(midspan.cdist(a, b, "jaccard", dtype=np.float32), expected[1], 1e-5)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_few_long_rows_of_output_leave_their_surroundings_alone(order):
    rng = np.random.default_rng(0)
    a, b = rng.random((8, 1), np.float32), rng.random((600000, 1), np.float32)
    frame = np.full((10, len(b) + 2), -1, np.float32)
    out = frame[1:-1, 1:-1]
    if order == "C":
        midspan.cdist(a, b, 1, out=out, threads=2)
    else:
        midspan.cdist(b, a, 1, out=out.T, threads=2)
    np.testing.assert_array_equal(frame, np.pad(abs(a - b.T), 1, constant_values=-1))


@each_metric
@pytest.mark.parametrize("dtype", [np.float64, np.int16, bool])
def test_agrees_with_scipy(metric, dtype):
    a, b = (x.astype(dtype) for x in hostile("sparse", 30, 40, 131, np.float64))
    wide = a.astype(float), b.astype(float)
    pairs = distance.pdist(wide[0], metric)
    for found, expected in [
        (midspan.cdist(a, b, metric), distance.cdist(*wide, metric)),
        (midspan.pdist(a, metric=metric), pairs),
        (midspan.pdist_median(a, metric, even="mean"), np.median(pairs)),
    ]:
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-15, strict=True)


def test_the_names_of_the_norms():
    names = {"manhattan": 1, "l1": 1, "cityblock": 1, "l2": 2, "euclidean": 2, "minkowski": 2}
    for name, p in (names | {"chebyshev": np.inf}).items():
        assert_same_bits(midspan.cdist(A, B, name), midspan.cdist(A, B, p))
        assert_same_bits(midspan.cdist(A, B, p, metric=name), midspan.cdist(A, B, p))
    assert_same_bits(midspan.cdist(A, B, 3, metric="minkowski"), midspan.cdist(A, B, 3))
    for name in "sqeuclidean", "euclidean", None:
        found = midspan.cdist(A, B, metric=name, squared=True)
        assert_same_bits(found, midspan.cdist(A, B, "sqeuclidean"))


def test_where_others_are_wrong():
    x = (30000 + np.arange(26, dtype=np.float32))[:, None]
    assert midspan.cdist(x, x)[0].tolist() == list(range(26))
    assert midspan.cdist([[1.0, 1.0]], [[1.0, 1.0]], "cosine") == 0
    for dtype in np.float32, np.float64:
        x = np.array([[0.1, 0.1, 0.1], [1, 2, 4], [0, 0, 0]], dtype)
        assert np.isnan(midspan.pdist(x, "correlation")).all()
        assert np.isnan(midspan.pdist(x, "cosine")).tolist() == [False, True, True]


@each_metric
@pytest.mark.parametrize("kind", ["offset", "nan"])
@pytest.mark.parametrize("shape", [(5, 300), (450, 70)])
def test_the_square_matrix_and_the_median_have_pdists_bits(shape, kind, metric):
    x, _ = hostile(kind, shape[0], 0, shape[1], np.float32)
    pairs = midspan.pdist(x, metric)
    assert_same_bits(midspan.cdist(x, metric=metric), distance.squareform(pairs))
    np.testing.assert_equal(midspan.pdist_median(x, metric), midspan.median(pairs))
    assert_same_bits(midspan.pdist(x, metric, start=3, stop=9), pairs[3:9])


@each_metric
def test_equal_rows_give_zero_at_any_thread_count(metric):
    x, _ = hostile("offset", 500, 0, 70, np.float32)
    found = midspan.cdist(x, x.copy(), metric, threads=1)
    assert not found.diagonal().any()
    assert_same_bits(midspan.cdist(x, x.copy(), metric, threads=3), found)


@pytest.mark.parametrize("metric", ["euclidean", "correlation", "jaccard"])
@pytest.mark.parametrize(
    ("of_a", "of_b"), [((3,), (3,)), ((2, 1), (3,)), ((), (2, 2)), ((4,), ()), ((0,), (1,))]
)
def test_batches_broadcast(of_a, of_b, metric):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-2, 3, (*of_a, 6, 9)), rng.standard_normal((*of_b, 5, 9))
    batch = np.broadcast_shapes(of_a, of_b)
    found, pairs = midspan.cdist(a, b, metric), midspan.pdist(a, metric)
    assert (found.shape, pairs.shape) == ((*batch, 6, 5), (*of_a, 15))
    for place in np.ndindex(batch):
        sets = (np.broadcast_to(x, batch + x.shape[-2:])[place] for x in (a, b))
        assert_accurate(found[place], cdist(*sets, metric), metric)
    square = midspan.cdist(a, metric=metric)
    for place in np.ndindex(of_a):
        assert_accurate(square[place], cdist(a[place], a[place], metric), metric)
        assert_same_bits(square[place], distance.squareform(pairs[place]))
    assert_same_bits(midspan.pdist(a, metric, start=2, stop=11), pairs[..., 2:11])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    for a, b, metric in (A, B, 2), (A, B, "cosine"), (A > 0, B > 0, "jaccard"):
        found = midspan.cdist(LAYOUTS[layout](a), LAYOUTS[layout](b), metric)
        assert_accurate(found, cdist(a, b, metric), metric)
    if "swapped" not in layout:
        out = LAYOUTS[layout](np.zeros((9, 7), np.float32))
        assert midspan.cdist(A, B, out=out) is out
        assert_accurate(out, cdist(A, B, 2), 2)


def test_any_byte_but_zero_is_true():
    x = np.array([[0, 2, 255], [1, 1, 1]], np.uint8).view(bool)
    assert midspan.pdist(x, 1) == 1
    assert midspan.pdist(x, "hamming") == 1 / 3


def test_two_types_are_promoted_as_in_numpy():
    a, b = np.array([[1, 0, 1], [0, 0, 3]]), np.array([[1, 1, 0], [2, 0, 100]])
    for first, second in itertools.product([*FLOATS, *INTEGERS, np.dtype(bool)], repeat=2):
        types = [np.dtype("f2") if each == BFLOAT16 else each for each in (first, second)]
        expected = np.result_type(*types) if "f" in (t.kind for t in types) else np.float64
        if expected == np.float16 and BFLOAT16 in (first, second):
            expected = np.float32 if np.float16 in (first, second) else BFLOAT16
        sets = a.astype(first), b.astype(second)
        found = midspan.cdist(*sets)
        assert found.dtype == expected, (first, second)
        assert_accurate(found, cdist(*sets, 2), 2)
    assert midspan.cdist(np.float32([[1]]), [[1 + 2.0**-40]]) == 2.0**-40
    assert midspan.cdist(A, B, dtype=np.float64).dtype == np.float64


def test_nan_propagates_on_request():
    a, b = [[np.nan, 0]], [[0, 3.0]]
    assert midspan.cdist(a, b, np.inf) == 3
    assert np.isnan(midspan.cdist(a, b, np.inf, propagate_nan=True))


def test_empty_sets():
    assert midspan.cdist(A[:0], B).shape == (0, 7)
    assert midspan.cdist(A, B[:0]).shape == (9, 0)
    assert midspan.cdist(A[:1]).tolist() == [[0]]
    assert not midspan.cdist(A[:, :0], B[:, :0], out=np.ones((9, 7))).any()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"b": B[:, :4]}, r"\(9, 5\) and b has shape \(7, 4\).*same number of columns"),
        ({"a": np.stack([A] * 2), "b": np.stack([B] * 3)}, r"\(2, 9, 5\).*\(3, 7, 5\).*broadcast"),
        ({"a": A[0]}, "a has rank 1"),
        ({"b": 2}, "b has rank 0"),
        ({"p": -1}, "p is -1"),
        ({"p": "mahalanobis"}, "mahalanobis.*cosine"),
        ({"metric": "Cosine"}, "Cosine.*cosine"),
        ({"metric": "cosine\0"}, "metric is .*a name"),
        ({"metric": distance.cosine}, "metric is <function.*a name"),
        ({"metric": "cosine", "p": "l1"}, "p is 'l1'.*metric is given too"),
        ({"metric": "cosine", "p": 1}, "only 'minkowski' takes a p"),
        ({"metric": "cityblock", "p": np.nan}, "only 'minkowski' takes a p"),
        ({"metric": "minkowski", "p": np.nan}, "p is -?nan"),
        ({"metric": "cosine", "squared": True}, "squared"),
        ({"metric": "cityblock", "squared": True}, "squared"),
        ({"b": None}, r"out has shape \(9, 7\); it must have \(9, 9\)"),
        ({"dtype": int}, "dtype is"),
        ({"threads": 0}, "threads is 0"),
    ],
)
def test_bad_arguments(arguments, words):
    out = np.full((9, 7), -1, np.float32)
    with pytest.raises(ValueError, match=words):
        midspan.cdist(**{"a": A, "b": B, "out": out} | arguments)
    assert (out == -1).all()


def test_an_output_may_not_overlap_either_input():
    a, b = np.eye(3), np.eye(3)
    for out, name in (a, "a"), (b, "b"):
        with pytest.raises(ValueError, match=f"overlaps {name}"):
            midspan.cdist(a, b, out=out)


def test_the_median_takes_no_batch():
    with pytest.raises(ValueError, match="x has rank 3; it must have rank 2,"):
        midspan.pdist_median(A[None])


@pytest.mark.parametrize(
    "function", [midspan.cdist, midspan.nearest, lambda a, b: midspan.within(a, b, radius=1)]
)
def test_a_refusal_names_the_input(function):
    with pytest.raises(TypeError, match=r"^a is masked.*pass a\.astype"):
        function(np.ma.array(A), B)
    with pytest.raises(TypeError, match=r"^an item of b is masked"):
        function(A, list(np.ma.array(B)))
    with pytest.raises(TypeError, match=r"^b has dtype <U1.*holds 'x'"):
        function(A, [["x"]])

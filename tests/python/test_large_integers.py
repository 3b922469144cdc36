"""Integers that float64 cannot hold, against Python's own."""

from itertools import combinations

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import squareform

import midspan
import midspan.dask
from command_support import parse, refusal, run, save


def exact_distances(x, p):
    norm = {0: np.count_nonzero, 1: sum, 2: lambda d: sum(v * v for v in d) ** 0.5, np.inf: max}[p]
    pairs = combinations(x.tolist(), 2)
    return [float(norm([abs(a - b) for a, b in zip(*pair, strict=True)])) for pair in pairs]


@pytest.mark.parametrize(
    ("dtype", "base"),
    [("i8", 2**60), ("i8", -(2**63)), (">i8", 2**63 - 4), ("u8", 2**64 - 4), ("i8", 2**53 - 2)],
)
def test_close_rows(dtype, base):
    x = np.array([[base + 3], [base + 1], [base + 2]], dtype)
    for same in x, x.tolist():
        assert midspan.pdist(same).tolist() == [2, 1, 1]
        assert midspan.pdist_median(same) == 1
    chunked = da.from_array(x, 1)
    assert midspan.dask.pdist(chunked).compute().tolist() == [2, 1, 1]
    assert midspan.dask.pdist_median(chunked).compute() == 1


@st.composite
def clustered(draw):
    limits = np.iinfo(draw(st.sampled_from([np.int64, np.uint64])))
    rows, columns = draw(st.integers(1, 6)), []
    for _ in range(draw(st.integers(1, 3))):
        centres = draw(st.lists(st.integers(limits.min, limits.max), min_size=1, max_size=2))
        reach = 2 ** draw(st.integers(0, 60))
        near = st.builds(int.__add__, st.sampled_from(centres), st.integers(-reach, reach))
        columns.append([min(max(draw(near), limits.min), limits.max) for _ in range(rows)])
    return np.array(columns, limits.dtype).T


@given(clustered(), st.sampled_from([0, 1, 2, np.inf]))
def test_right_or_refused(x, p):
    try:
        found = midspan.pdist(x, p)
    except ValueError:
        assert p != 0
        assert max(max(column) - min(column) for column in x.T.tolist()) > 2**53
    else:
        np.testing.assert_allclose(found, exact_distances(x, p), rtol=1e-12)


def test_a_far_sentinel_and_values_that_float64_holds_are_taken():
    for column in [2**60 + 1, 2**60 + 2, 2**60 + 4, -(2**63)], [0, 1, 2**62, 2**62 + 1024, 2**62]:
        x = np.array(column)[:, None]
        assert midspan.pdist(x).tolist() == exact_distances(x, 1)


def test_two_far_clusters_are_refused_except_for_counting():
    x = np.array([[0, 1], [0, 2], [0, 2**60 + 1], [0, 2**60 + 2]])
    for pdist in midspan.pdist, lambda x, p: midspan.dask.pdist(x, p).compute():
        assert pdist(x, 0).tolist() == [1] * 6
        with pytest.raises(ValueError, match=r"column 1 of x.*numpy.array\(x, float\)"):
            pdist(x, 2)


def test_a_matrix_that_is_converted_in_pieces():
    x = np.zeros((3, 1_500_000), np.int64)
    x[:, -1] = 2**60 + np.array([3, 1, 2])
    assert midspan.pdist(x).tolist() == [2, 1, 1]


def test_a_list_of_signed_and_unsigned_integers_stays_exact():
    top = 2**63 + 1
    for x in [1, top, top + 2], [np.array([1]), *np.array([[top], [top + 2]], np.uint64)]:
        assert int(midspan.median(x)) == top
    assert int(midspan.median([np.uint64(2**60 + 1), -1, 2**61])) == 2**60 + 1
    with pytest.raises(ValueError, match="neither int64 nor uint64"):
        midspan.median([-1, top])


@given(clustered(), st.sampled_from([0, 1, 2, np.inf]), st.integers(0, 6))
def test_two_sets_are_right_or_refused(x, p, split):
    try:
        found = midspan.cdist(x[:split], x[split:], p)
    except ValueError:
        assert p != 0
        assert max(max(column) - min(column) for column in x.T.tolist()) > 2**53
    else:
        expected = squareform(exact_distances(x, p))[:split, split:]
        np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_two_sets_of_different_types_are_moved_together():
    a = np.array([[2**63 - 1], [2**63 - 5]])
    for b, gaps in (np.array([[2**63 + 2]], np.uint64), [3, 7]), (np.float32([[2**63]]), [1, 5]):
        assert midspan.cdist(a, b)[:, 0].tolist() == gaps
        assert midspan.cdist([a, a], b, 1)[1, :, 0].tolist() == gaps
        assert midspan.nearest(b, a[::-1])[1] == 1
        assert midspan.within(a, b, radius=4)[2].tolist() == gaps[:1]
    b = np.array([[np.nan], [-np.inf], [2.0**63], [np.nan], [np.nan], [np.inf]])
    np.testing.assert_equal(midspan.cdist(a, b)[0], [np.nan, np.inf, 1, np.nan, np.nan, np.inf])
    assert midspan.cdist(a, b, 0).all()
    with pytest.raises(ValueError, match=r"column 0 of a and b.*numpy.array\(b, float\)"):
        midspan.cdist([[1], [2**60 + 1]], [[2], [2**60 + 2]])


def test_metrics_that_a_shift_would_change():
    x = np.array([[2**60 + 1, 0], [2**60 + 2, 0], [2**60 + 2, 2**60]])
    assert midspan.pdist(x, "hamming").tolist() == [0.5, 1, 0.5]
    assert midspan.pdist(x, "jaccard").tolist() == [0, 0.5, 0.5]
    for metric in "cosine", "correlation", "braycurtis", "canberra":
        with pytest.raises(ValueError, match=f"column 0 of x.*cannot hold, as {metric} needs"):
            midspan.pdist(x, metric)
        held = np.array([[2**60, 1], [2**60 + 256, 5], [2**61, 2**62]])
        assert np.array_equal(midspan.pdist(held, metric), midspan.pdist(held * 1.0, metric))


def test_small_integers_beside_float32_are_converted_in_pieces():
    b = np.ones((3, 1_500_000), np.uint8)
    b[:, -1] = 3, 1, 2
    found = midspan.cdist(np.ones((1, b.shape[1]), np.float32), b)
    assert (found.dtype, found.tolist()) == (np.float32, [[2, 0, 1]])


def command(folder, name, arrays, *options):
    """Its distances, or None if it refuses the integers."""
    files = [save(folder, x, f"{i}.npy") for i, x in enumerate(arrays)]
    done = run(name, *files, *options)
    if done.returncode:
        assert (done.returncode, done.stdout) == (1, "")
        assert "to round them, save the array as float64" in done.stderr
        return None
    assert done.stderr == ""
    return parse(done.stdout).ravel().tolist()


def test_the_command_on_close_rows(tmp_path):
    for dtype, base in ("i8", 2**60), (">i8", -(2**63)), ("u8", 2**64 - 4):
        x = np.array([[5, base + 3], [5, base + 1], [5, base + 2]], dtype)
        for same in x, np.asfortranarray(x):
            assert command(tmp_path, "pdist", [same]) == [2, 1, 1]
        assert command(tmp_path, "pdist-median", [x]) == [1]
        assert command(tmp_path, "nearest", [x], "-k", 1) == [1, 1, 1]
        assert command(tmp_path, "within", [x], "--radius", 1) == [0, 2, 1, 1, 2, 1]


@settings(max_examples=60)
@given(clustered(), st.sampled_from([0, 1, 2, np.inf]), st.integers(0, 6))
def test_the_command_is_right_or_refuses(tmp_path_factory, x, p, split):
    found = command(tmp_path_factory.mktemp("rows"), "cdist", [x[:split], x], "-p", p)
    if found is None:
        assert p != 0
        assert max(max(column) - min(column) for column in x.T.tolist()) > 2**53
    else:
        expected = squareform(exact_distances(x, p))[:split]
        np.testing.assert_allclose(found, expected.ravel(), rtol=1e-12)


def test_the_command_moves_two_types_together(tmp_path):
    a = np.array([[2**63 - 1], [2**63 - 5]])
    assert command(tmp_path, "cdist", [a, np.array([[2**63 + 2]], np.uint64)]) == [3, 7]
    b = np.float32([[np.nan], [2**63], [-np.inf]])
    np.testing.assert_equal(
        command(tmp_path, "cdist", [b, a]), [np.nan, np.nan, 1, 5, np.inf, np.inf]
    )
    assert command(tmp_path, "cdist", [a, np.array([[True]])], "-p", 0) == [1, 1]


def test_what_the_command_takes_and_refuses(tmp_path):
    far = np.array([[0, 1], [0, 2], [0, 2**60 + 1], [0, 2**60 + 2]])
    assert "column 2 has integers too far apart" in refusal("pdist", save(tmp_path, far))
    assert command(tmp_path, "pdist", [far], "--metric", "hamming") == [0.5] * 6
    assert command(tmp_path, "pdist", [far], "--metric", "jaccard") == [0] * 6
    for metric in "cosine", "correlation", "braycurtis", "canberra":
        assert command(tmp_path, "pdist", [far], "--metric", metric) is None
    scattered = np.random.default_rng(0).integers(-(2**63), 2**63, (6, 2))
    found = command(tmp_path, "pdist", [scattered])
    np.testing.assert_allclose(found, exact_distances(scattered, 2), rtol=1e-12)

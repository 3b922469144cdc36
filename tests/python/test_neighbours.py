"""nearest and within."""

import subprocess
import sys

import numpy as np
import pytest

import midspan
from metric_reference import HOSTILE, METRICS, assert_accurate, cdist, hostile, slack
from midspan import _memory

A, B = hostile("plain", 9, 7, 5, np.float32)


def check_nearest(a, b, k, metric, step=1):
    found, indices = midspan.nearest(a, b, k, metric)
    assert (found.shape, indices.shape, indices.dtype) == ((len(a), k), (len(a), k), np.int64)
    steps, unknown = np.diff(indices), np.isnan(found)
    earlier, later = found[:, :-1], found[:, 1:]
    tied = (earlier == later) | (unknown[:, :-1] & unknown[:, 1:])
    assert np.where(tied, steps > 0, ~unknown[:, :-1] & ~(earlier > later)).all()
    rows = np.arange(0, len(a), step)
    exact = cdist(a[rows], a if b is None else b, metric)
    for row, distances in zip(rows, exact, strict=True):
        assert_accurate(found[row], distances[indices[row]], metric)
        taken = {*indices[row], row if b is None else -1}
        assert len(taken) == k + 1
        left_out = np.delete(distances, list(taken - {-1}))
        left_out = left_out[~np.isnan(left_out)]
        farthest = min(found[row, -1], np.finfo(found.dtype).max)
        assert (left_out + slack(left_out, found.dtype, metric) >= farthest).all()


def check_within(a, b, metric):
    exact = cdist(a, a if b is None else b, metric)
    usable = exact[exact < np.finfo(a.dtype).max]
    radius = float(np.sort(usable)[len(usable) // 5]) if usable.size else 1.0
    i, j, found = midspan.within(a, b, metric, radius=radius)
    assert (i.dtype, j.dtype, found.dtype) == (np.int64, np.int64, a.dtype)
    assert (np.diff(i * exact.shape[1] + j) > 0).all()
    assert (found.astype(float) <= radius).all()
    assert_accurate(found, exact[i, j], metric)
    exact[i, j] = np.nan
    if b is None:
        assert (i < j).all()
        exact[np.tril_indices(len(a))] = np.nan
    assert not (exact + slack(exact, a.dtype, metric) < radius).any()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", [*METRICS, 3])
@pytest.mark.parametrize("kind", HOSTILE)
def test_hostile_rows(kind, metric, dtype):
    a, b = hostile(kind, 19, 50, 11, dtype)
    for others, k in (b, 3), (b, 50), (None, 1), (None, 18):
        check_nearest(a, others, k, metric)
    check_within(a, b, metric)
    check_within(b, None, metric)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", HOSTILE)
def test_hostile_rows_where_products_are_used(kind, metric):
    a, b = hostile(kind, 450, 1500, 70, np.float32)
    check_nearest(a, b, 10, metric, step=41)
    check_nearest(b, None, 200, metric, step=131)
    check_nearest(a[:2], b, 1000, metric)
    check_within(a[:400, :64], None, metric)


def test_all_true_neighbours_in_tight_clusters_far_from_the_origin():
    rng = np.random.default_rng(0)
    centres = 1000 * rng.standard_normal((10, 64))
    x = (centres[rng.integers(10, size=2000)] + 0.1 * rng.standard_normal((2000, 64))).astype("f4")
    true = cdist(x[::50], x, 2).argsort(axis=1)[:, 1:11]
    assert np.array_equal(np.sort(midspan.nearest(x, k=10)[1][::50]), np.sort(true))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("metric", ["cityblock", "hamming"])
def test_ties_go_to_the_lower_index_and_the_radius_is_kept(metric, threads):
    x = np.random.default_rng(0).random((1500, 16)) < 0.5
    exact = (x[:, None] != x).sum(axis=2) / (16 if metric == "hamming" else 1)
    radius = exact.max() / 4
    for b, kept in (x, exact <= radius), (None, np.triu(exact <= radius, 1)):
        i, j, found = midspan.within(x, b, metric, radius=radius, threads=threads)
        assert np.array_equal([i, j, found], [*kept.nonzero(), exact[kept]])
        if b is None:
            np.fill_diagonal(exact, np.inf)
        found, indices = midspan.nearest(x, b, 30, metric, threads=threads)
        assert np.array_equal(indices, exact.argsort(axis=1, kind="stable")[:, :30])
        assert np.array_equal(found, np.sort(exact)[:, :30])


def test_a_row_is_left_out_but_not_its_duplicates_and_nan_is_farthest():
    x = [[np.nan], [5.0], [np.inf], [5.0]]
    found, indices = midspan.nearest(x, k=3)
    assert indices.tolist() == [[1, 2, 3], [3, 2, 0], [1, 3, 0], [1, 2, 0]]
    np.testing.assert_equal(found[1], [0, np.inf, np.nan])
    assert np.array_equal(midspan.within(x, radius=0), [[1], [3], [0]])
    assert np.array_equal(midspan.within(x, radius=np.inf)[:2], [[1, 1, 2], [2, 3, 3]])


def test_empty_sets():
    assert [part.shape for part in midspan.nearest(A[:0], B, 2)] == [(0, 2)] * 2
    for a, b in (A[:0], B), (A, B[:0]), (A[:1], None), (A[:0], None), (A, B):
        assert [part.shape for part in midspan.within(a, b, radius=0)] == [(0,)] * 3


def test_more_pairs_than_the_first_room():
    x = np.arange(3000, dtype=np.float32)[:, None]
    i, j, found = midspan.within(x, radius=2900)
    assert len(i) == sum(3000 - gap for gap in range(1, 2901)) > 2**22
    assert np.array_equal(found, j - i)
    assert (np.diff(i * 3000 + j) > 0).all()


def test_a_result_that_outgrows_memory(monkeypatch):
    monkeypatch.setattr(_memory, "available", lambda: 100 << 20)
    x = np.zeros((4000, 1), np.float32)
    with pytest.raises(MemoryError, match=r"7,998,000 pairs.*153 MiB.*100 MiB.*smaller radius"):
        midspan.within(x, radius=1)
    with pytest.raises(MemoryError, match=r"15,996,000 pairs.*smaller k"):
        midspan.nearest(x, k=3999)


def test_this_machine_has_no_room_for_a_petabyte():
    with pytest.raises(MemoryError, match="of memory is available"):
        midspan.nearest(np.broadcast_to(A[0], (10**7, 5)), k=10**7 - 1)


@pytest.mark.parametrize(
    ("membership", "mount", "limit", "use", "unlimited"),
    [
        ("0::", "", "memory.max", "memory.current", "max"),
        ("4:memory:", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", 2**63 - 4096),
    ],
)
def test_available_memory_obeys_a_containers_limit(
    tmp_path, monkeypatch, membership, mount, limit, use, unlimited
):
    monkeypatch.setattr(_memory, "_ROOT", tmp_path)
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/meminfo").write_text("MemTotal:  900 kB\nMemAvailable:   500 kB\n")
    assert _memory.available() == 512_000
    (tmp_path / "proc/self/cgroup").write_text(f"5:cpu:/other\n{membership}/outer/inner\n")
    for group, size in ("outer", 9000), ("outer/inner", unlimited):
        folder = tmp_path / "sys/fs/cgroup" / mount / group
        folder.mkdir(parents=True)
        (folder / limit).write_text(f"{size}\n")
        (folder / use).write_text("5000\n")
        (folder / "memory.stat").write_text("anon 4700\ninactive_file 100\nactive_file 200\n")
    assert _memory.available() == 4300


@pytest.mark.long
def test_ten_nearest_among_50000_rows_take_under_200_mib():
    script = """if True:
        import re, numpy as np, midspan
        x = np.random.default_rng(0).standard_normal((50_000, 32), np.float32)
        indices = midspan.nearest(x, k=10, threads=2)[1]
        assert np.array_equal(indices[-1], ((x - x[-1]) ** 2).sum(axis=1).argsort()[1:11])
        print(re.findall(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[0])
    """
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 200 << 10


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"k": 0}, "k is 0; it must be from 1"),
        ({"k": 8}, "k is 8;.*rows of b, 7"),
        ({"k": 9, "b": None}, "k is 9;.*other rows of a, 8"),
        ({"k": 2**62}, "k is 4611"),
        ({"k": 1.0}, "k is 1.0"),
        ({"k": "cosine"}, "k is 'cosine'"),
        ({"radius": -1}, "radius is -1"),
        ({"radius": np.nan}, "radius is nan"),
        ({"radius": None}, "radius is None"),
        ({"radius": np.ones(9)}, "radius is an array"),
    ],
)
def test_a_bad_k_or_radius(arguments, words):
    with pytest.raises(ValueError, match=words):
        (midspan.nearest if "k" in arguments else midspan.within)(**{"a": A, "b": B} | arguments)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"b": B[:, :4]}, "same number of columns"),
        ({"b": B[None]}, "b has rank 3"),
        ({"metric": "dice"}, "dice.*jaccard"),
        ({"p": -1}, "p is -1"),
        ({"threads": 0}, "threads is 0"),
    ],
)
def test_other_bad_arguments(arguments, words):
    with pytest.raises(ValueError, match=words):
        midspan.nearest(A, **arguments)
    with pytest.raises(ValueError, match=words):
        midspan.within(A, radius=1, **arguments)


def test_the_radius_must_be_named():
    with pytest.raises(TypeError, match="missing required keyword argument 'radius'"):
        midspan.within(A, B, 0.5)

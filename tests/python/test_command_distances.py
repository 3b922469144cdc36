"""cdist, nearest, within and --metric in the command."""

import resource

import numpy as np
import pytest
from scipy.spatial import distance

from command_support import output, parse, refusal, save
from metric_reference import METRICS, assert_accurate, cdist, hostile
from reference import BFLOAT16
from samples import LAYOUTS

A, B = hostile("sparse", 9, 7, 40, np.float64)


@pytest.fixture
def files(tmp_path):
    return save(tmp_path, A, "a.npy"), save(tmp_path, B, "b.npy")


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", [float, bool])
def test_every_command_agrees_with_scipy(tmp_path, dtype, metric):
    a, b = A.astype(dtype), B.astype(dtype)
    first, second = save(tmp_path, a, "a.npy"), save(tmp_path, b, "b.npy")
    pairs, matrix = distance.pdist(a * 1.0, metric), distance.cdist(a * 1.0, b * 1.0, metric)
    for words, expected in [
        (["pdist", first], pairs[:, None]),
        (["pdist", first, "--square"], distance.squareform(pairs)),
        (["pdist-median", first, "--even", "mean"], np.median(pairs)),
        (["cdist", first, second], matrix),
        (["nearest", first, second, "-k", 3], np.sort(matrix)[:, :3]),
        (
            ["within", first, second, "--radius", "inf"],
            [(*at, size) for at, size in np.ndenumerate(matrix)],
        ),
    ]:
        np.testing.assert_allclose(parse(output(*words, "--metric", metric)), expected, rtol=1e-12)


def test_one_file(tmp_path):
    data, indices = b"0\n10\n0\n7\n", tmp_path / "i.csv"
    assert output("nearest", "-", "-k2", "--indices", indices, data=data) == "0,7\n3,10\n0,7\n3,7\n"
    assert indices.read_text() == "2,3\n3,0\n0,3\n1,0\n"
    assert output("within", "-", "--radius=3", data=data) == "0,2,0\n1,3,3\n"
    assert output("within", "-", "--radius=3", data=b"0\n9\n") == ""
    output("within", "-", "--radius=3", "-o", tmp_path / "none.npy", data=b"0\n9\n")
    assert np.load(tmp_path / "none.npy").shape == (0, 3)


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [("f2", "f2", "f2"), ("f2", BFLOAT16, "f4"), ("f4", "f8", "f8"), ("?", "f4", "f4")],
)
def test_two_types(tmp_path, first, second, result):
    a, b = A.astype(first), B.astype(second)
    output("cdist", save(tmp_path, a), save(tmp_path, b, "b.npy"), "-p3", "-o", tmp_path / "d.npy")
    found = np.load(tmp_path / "d.npy")
    assert found.dtype == result
    assert_accurate(found, cdist(a, b, 3), 3)


def test_text_options_apply_to_both_files(tmp_path):
    (tmp_path / "a.csv").write_text("id,x,y\n7,0,0\n8,?,1\n")
    data, words = b"y;x;id\n4;3;9\n", ("cdist", tmp_path / "a.csv", "-", "--na", "?")
    assert output(*words, "--columns", "x,y", data=data) == "5\nnan\n"
    assert '"y" has another place' in refusal(*words, "--drop", "id", data=data)
    for other in b"1,0,0\n", b"key,x,height\n1,0,0\n":
        assert output(*words, data=other) == "6\nnan\n"


@pytest.mark.parametrize("layout", ["row-major", "byte-swapped column-major"])
def test_results_in_several_parts(tmp_path, layout):
    x = np.random.default_rng(0).integers(30, size=(3000, 2)).astype(np.float32)
    file, out, indices = save(tmp_path, LAYOUTS[layout](x)), tmp_path / "d.npy", tmp_path / "i.npy"
    exact = distance.cdist(x, x, "cityblock").astype(np.int8)
    output("cdist", file, file, "-p1", "-o", out)
    assert np.array_equal(np.load(out), exact)
    both = layout == "row-major"
    sets, kept = ([file, file], exact <= 20) if both else ([file], np.triu(exact <= 45, 1))
    output("within", *sets, "-p1", "--radius", 20 if both else 45, "-o", out)
    assert kept.sum() > 2**22
    assert np.array_equal(np.load(out).T, [*kept.nonzero(), exact[kept]])
    if not both:
        np.fill_diagonal(exact, 127)
    output("nearest", *sets, "-p1", "-k", 1500, "-o", out, "--indices", indices)
    assert np.array_equal(np.load(indices), exact.argsort(axis=1, kind="stable")[:, :1500])
    assert np.array_equal(np.load(out), np.sort(exact)[:, :1500])


@pytest.mark.parametrize(
    "words", [["cdist"], ["nearest", "-k", 300, "--indices", "i.npy"], ["within", "--radius", 9]]
)
def test_a_failed_write_leaves_the_old_file(tmp_path, words):
    file, out = save(tmp_path, np.zeros((300, 1))), tmp_path / "out.npy"
    out.write_text("precious")

    def small():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    error = refusal(*words, file, file, "-o", out, cwd=tmp_path, preexec_fn=small)
    assert "File too large" in error
    assert out.read_text() == "precious"
    assert sorted(tmp_path.iterdir()) == [out, file]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("cdist a.npy", 2, "needs two files"),
        ("cdist - -", 2, "only one of the files"),
        ("cdist a.npy b.npy b.npy", 2, "one argument too many"),
        ("pdist a.npy b.npy", 2, "one argument too many"),
        ("pdist a.npy --metric dice", 2, "jaccard"),
        ("pdist a.npy --metric cosine -p 2", 2, "only minkowski"),
        ("pdist a.npy -p 3 --metric l1", 2, "only minkowski"),
        ("nearest a.npy", 2, "needs -k"),
        ("nearest a.npy -k 0", 2, '-k is "0"'),
        ("within a.npy", 2, "needs --radius"),
        ("within a.npy --radius nan", 2, '--radius is "nan"'),
        ("nearest a.npy -k 9", 1, "a.npy: -k is 9, which is more than the number of other rows, 8"),
        ("nearest a.npy b.npy -k 8", 1, "b.npy: -k is 8"),
        ("nearest a.npy -k 1 -o d.csv --indices d.csv", 1, "a file each"),
        ("cdist a.npy missing.npy", 1, "missing.npy: cannot open"),
        ("cdist a.npy -", 1, "standard input: it has 2 columns and a.npy has 40"),
    ],
)
def test_refusals(files, words, status, message):
    assert message in refusal(*words.split(), status=status, cwd=files[0].parent, data=b"1 2\n")

"""midspan filter and midspan rolling."""

import bottleneck
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import midspan
from command_support import output, refusal, save


def result(folder, command, x, *words):
    output(command, save(folder, x), *words, "-o", folder / "out.npy")
    return np.load(folder / "out.npy")


@pytest.mark.parametrize("mode", ["reflect", "mirror", "nearest", "wrap", "constant"])
def test_filter(tmp_path, mode):
    x = np.random.default_rng(0).integers(0, 999, (9, 8, 3)).astype(">i2", order="F")
    for words, size in ("3", 3), ("5,4,1", (5, 4, 1)):
        found = result(tmp_path, "filter", x, "--size", words, "--mode", mode)
        assert found.dtype == np.int16
        assert_array_equal(found, ndimage.median_filter(x, size, mode=mode))


def test_rolling(tmp_path):
    x = np.random.default_rng(0).integers(0, 999, (20, 30))
    assert_array_equal(
        result(tmp_path, "rolling", x, "--window=4"), bottleneck.move_median(x, 4, axis=0)
    )
    found = result(tmp_path, "rolling", x, "--window=4", "--dim=-1", "--min-count=2")
    assert_array_equal(found, bottleneck.move_median(x, 4, 2))


def test_text():
    table = b"a,b\n1,10\n,30\n4,20\n"
    words = "rolling", "-", "--window=3", "--min-count=1", "--center", "--names"
    assert output(*words, data=table) == "a,b\n1,20\n2.5,20\n4,25\n"
    assert output("filter", "-", "--size=3", data=b"1\n9\n2\n3\n") == "1\n2\n3\n3\n"


def test_a_result_of_several_ranges(tmp_path):
    x = np.random.default_rng(0).integers(0, 256, (4200, 8192), np.uint8)
    found = result(tmp_path, "filter", x, "--size=5", "--mode=wrap")
    assert np.array_equal(found, midspan.median_filter(x, 5, mode="wrap"))
    found = result(tmp_path, "rolling", x[:, :1024], "--window=3")
    assert np.array_equal(found, midspan.rolling_median(x[:, :1024], 3, 0), equal_nan=True)


@pytest.mark.parametrize(
    "x", [np.array(2.5), np.zeros((0, 3)), np.zeros((3, 0)), np.array([True, True, False, False])]
)
def test_odd_arrays(tmp_path, x):
    assert_array_equal(result(tmp_path, "filter", x, "--size=3"), x, strict=True)


@pytest.mark.parametrize(
    ("dtype", "cval"), [("int64", 1 - 2**63), ("uint64", 2**64 - 1), ("float32", -0.25)]
)
def test_cval_is_exact(tmp_path, dtype, cval):
    words = "--size=3", "--mode=constant", f"--cval={cval}"
    assert result(tmp_path, "filter", np.zeros(1, dtype), *words).tolist() == [cval]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("filter", 2, "filter needs --size"),
        ("filter --size 0", 2, '--size is "0"'),
        ("filter --size 3,", 2, '--size is "3,"'),
        ("filter --size 3x3", 2, '--size is "3x3"'),
        ("filter --size 3,3,3", 1, "--size has 3 sides; give one, or one for each of 2 axes"),
        ("filter --size 999999", 1, "too large"),
        ("filter --size 3 --mode edge", 2, "give reflect, mirror, nearest, wrap or constant"),
        ("filter --size 3 --cval 1", 2, "--cval needs --mode constant"),
        ("filter --size 3 --mode constant --cval one", 2, "give a number"),
        ("filter --size 3 --mode constant --cval -1", 1, "an integer that uint64 can hold"),
        (f"filter --size 3 --mode constant --cval {2**64}", 1, "an integer that uint64 can hold"),
        ("rolling", 2, "rolling needs --window"),
        ("rolling --window 0", 2, '--window is "0"'),
        ("rolling --window 2 --min-count 3", 2, "--min-count cannot exceed --window"),
        ("rolling --window 2 --dim 2", 1, "this array's axes are -2 to 1"),
    ],
)
def test_refusals(tmp_path, words, status, message):
    assert message in refusal(*words.split(), save(tmp_path, np.ones((2, 2), "u8")), status=status)

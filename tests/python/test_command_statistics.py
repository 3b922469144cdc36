"""midspan quantile and midspan mad, against NumPy and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import median_abs_deviation

from command_support import output, parse, refusal, run, save

SURVEY = b"name,height,weight\nAnn,1,10\nBo,2,\nCy,4,30\nDi,9,70\n"


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "u2"])
@pytest.mark.parametrize("dim", [None, 0, -1])
def test_arrays(tmp_path, dtype, dim):
    x = np.asfortranarray(np.random.default_rng(0).integers(999, size=(6, 3, 5)).astype(dtype))
    words = save(tmp_path, x), "-o", tmp_path / "out.npy", *(() if dim is None else ("--dim", dim))
    for command, expected in [
        (["quantile", "-q", "0.9,0,.25"], np.quantile(x, [0.9, 0, 0.25], dim)),
        (["quantile", "-q0.3", "--keepdim"], np.quantile(x, 0.3, dim, keepdims=True)),
        (["quantile", "-q", ".3", "--method=higher"], np.quantile(x, 0.3, dim, method="higher")),
        (["mad"], median_abs_deviation(x, dim)),
        (["mad", "--scale", "normal"], median_abs_deviation(x.astype(float), dim, scale="normal")),
    ]:
        output(*command, *words)
        result = np.load(tmp_path / "out.npy")
        own_type = x.dtype.kind == "f" or "--method=higher" in command
        assert result.dtype == (x.dtype.newbyteorder("=") if own_type else np.float64)
        assert result.shape == expected.shape
        assert_allclose(result, expected, 1e-7 if dtype == "<f4" else 1e-15)


def test_a_table_with_names_and_gaps():
    words = "-", "--dim", "0", "--names", "--skip-nan"
    assert output("quantile", *words, "-q", "0,0.5", data=SURVEY) == "height,weight\n1,10\n3,30\n"
    assert output("quantile", *words, "-q", "1", data=SURVEY) == "height,weight\n9,70\n"
    assert output("mad", *words, "--scale", "0.5", data=SURVEY) == "height,weight\n3,40\n"
    for command in ["mad"], ["quantile", "-q", "0.5"]:
        done = run(*command, "-", "--dim", "0", data=SURVEY)
        assert np.isnan(parse(done.stdout)).tolist() == [[False], [True]]
        assert "pass --skip-nan" in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("quantile", "quantile needs -q"),
        ("quantile -q 95", '-q is "95"; give one list of numbers from 0 to 1'),
        ("quantile -q 95", "percentiles"),
        ("quantile -q 0.5,", '-q is "0.5,"'),
        ("quantile -q nan", '-q is "nan"'),
        ("quantile -q 0.5;0.6", '-q is "0.5;0.6"'),
        ("quantile -q 0.5 -q 0.6", "give one list"),
        ("quantile -q 0.5 --method cubic", "hazen"),
        ("quantile -q 0.5 --names", "pass --dim 0"),
        ("mad --scale 0", '--scale is "0"'),
        ("mad --scale inf", '--scale is "inf"'),
        ("mad --even lower", "mad has no option --even"),
    ],
)
def test_bad_command_lines(words, cause):
    assert cause in refusal(*words.split(), "-", status=2)


def test_axes_that_cannot_be(tmp_path):
    assert "--dim is 2" in refusal("mad", "-", "--dim", "2", data=SURVEY)
    deep = save(tmp_path, np.ones((1,) * 64))
    assert "more than 64 axes" in refusal("quantile", deep, "-q", "0,1", "--keepdim")

"""midspan.numpy in NumPy's place: in NumPy's own tests, and in other libraries."""

import inspect
import re
import warnings
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from astropy import stats, units
from numpy.testing import assert_allclose

import midspan
import midspan.numpy
from test_process import run_python

NAMES = midspan.numpy.__all__
X = np.random.default_rng(0).standard_normal((12, 3, 4))
HOLED = np.where(X > 1.2, np.nan, X)

NUMPYS_SUITE = """
import sys, types, numpy, pytest, hypothesis, midspan, midspan.numpy

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis.settings.load_profile("seeded")
numpy.random.seed(0)

# midspan.numpy keeps the real NumPy to fall back on.
midspan.numpy._functions.np = types.SimpleNamespace(**vars(numpy))
for name in midspan.numpy.__all__:
    setattr(numpy, name, getattr(midspan.numpy, name))

def counted(function):
    def call(*arguments, **options):
        result = function(*arguments, **options)
        Report.computed = True
        return result
    return call

for name in "median", "nanmedian", "quantile", "nanquantile":
    setattr(midspan, name, counted(getattr(midspan, name)))

class Report:
    computed = False

    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            print(f"\\noutcome {report.outcome} {Report.computed} {report.nodeid}")
            Report.computed = False

classes = [
    f"{numpy.lib.__path__[0]}/tests/{start}{kind}"
    for start in ("test_function_base.py::Test", "test_nanfunctions.py::TestNanFunctions_")
    for kind in ("Median", "Quantile", "Percentile")
]
options = ["-qs", "--noconftest", "-c/dev/null", "-pno:cacheprovider", "--assert=plain", "-Werror"]
pytest.main([*options, "-omarkers=slow\\nthread_unsafe", *classes], [Report()])
"""


@pytest.mark.long
def test_numpys_own_tests(tmp_path):
    printed = run_python("-c", NUMPYS_SUITE, HYPOTHESIS_STORAGE_DIRECTORY=str(tmp_path))
    outcomes = re.findall(r"^outcome (passed|failed) (\w+) \S*::(\w+::\w+)", printed, re.MULTILINE)
    failed = [name for outcome, _, name in outcomes if outcome == "failed"]
    assert len(outcomes) > 500, printed
    assert len(failed) <= 0.02 * len(outcomes), printed
    assert sum(computed == "True" for _, computed, _ in outcomes) > len(outcomes) / 2
    manual = (Path(__file__).parents[2] / "docs/python-api.md").read_text()
    assert [name for name in failed if name not in manual] == []


@pytest.mark.parametrize("name", NAMES)
def test_the_signature_is_numpys(name):
    ours, stock = (inspect.signature(getattr(api, name)).parameters for api in (midspan.numpy, np))
    assert [p.replace(annotation=p.empty) for p in ours.values()] == list(stock.values())


def outcome(function, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = function(*arguments, **options)
        except (TypeError, ValueError, IndexError) as error:
            result = type(error), str(error)
    return result, [(each.category, str(each.message)) for each in caught]


def assert_alike(name, *arguments, **options):
    actual, warned = outcome(getattr(midspan.numpy, name), *arguments, **options)
    expected, expected_warnings = outcome(getattr(np, name), *arguments, **options)
    assert (type(actual), warned) == (type(expected), expected_warnings)
    if isinstance(expected, tuple | np.ma.MaskedArray) or expected.dtype.kind != "f":
        assert repr(actual) == repr(expected)
    else:
        expected = expected.astype(expected.dtype.newbyteorder("="))
        assert_allclose(actual, expected, 1e-6, 1e-6, strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_results_warnings_and_exceptions(name):
    holed = HOLED.copy()
    holed[:, -1, -2:] = np.nan
    inputs = [X, holed, X.astype(">f4"), (9 * X).astype(np.int16), X > 0, X[:0], X[0].tolist(), 2.5]
    inputs += [X.astype(complex), np.ma.masked_less(X, 0), (9 * X).astype(int).astype("m8[s]")]
    for x in inputs:
        for q in (
            [()] if "median" in name else [(0.3,), (1,), ([0.9, 0.2],), (np.float32(0.7),), (101,)]
        ):
            for axis in None, 0, [0, -1], (), 3, (0, 0):
                assert_alike(name, x, *q, axis=axis)
            assert_alike(name, x, *q, axis=0, keepdims=True)
            for method in ["nearest", "hazen", "cubic"] if q else []:
                assert_alike(name, x, *q, method=method)


def test_a_warning_points_at_the_caller():
    with pytest.warns(RuntimeWarning, match="All-NaN") as caught:
        midspan.numpy.nanquantile([np.nan], 0.5)
    assert caught[0].filename == __file__


def test_where_numpy_is_wrong():
    assert midspan.numpy.quantile([1, np.inf, np.inf], 0.75) == np.inf
    assert midspan.numpy.percentile(np.int8([-128, 127]), 50) == -0.5
    assert midspan.numpy.median(np.float32([3e38, 3e38])) == np.float32(3e38)


def test_other_arrays_keep_their_own_ways(tmp_path):
    assert midspan.numpy.median([1, 2, 6] * units.m) == 2 * units.m
    assert isinstance(midspan.numpy.median(da.ones((4, 4)), 0), da.Array)
    mapped = np.memmap(tmp_path / "x", np.int8, "w+", shape=2)
    mapped[:] = -128, 127
    assert midspan.numpy.quantile(mapped, 0.5) == -0.5  # midspan's, as NumPy's wraps


JOBS = {
    "pandas apply": lambda api: pd.DataFrame(HOLED[0]).apply(api.nanpercentile, q=30),
    "pandas groups": lambda api: pd.DataFrame(X[:, 0]).groupby(np.arange(12) % 3).agg(api.median),
    "pandas windows": lambda api: pd.Series(X[:, 0, 0]).rolling(4).apply(api.median, raw=True),
    "xarray": lambda api: xr.DataArray(HOLED).reduce(api.nanmedian, ("dim_0", "dim_2")),
    "xarray blocks": lambda api: xr.DataArray(X).coarsen(dim_0=3).reduce(api.quantile, q=0.2),
    "astropy clipping": lambda api: stats.sigma_clip(X, 1.5, axis=0, cenfunc=api.nanmedian).mask,
    "astropy mad": lambda api: stats.mad_std(X, axis=1, func=api.median),
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_other_libraries_can_be_handed_it(job, monkeypatch):
    expected = job(np)
    for name in NAMES:  # So that midspan must do the work.
        stock = getattr(np, name)

        def only_for_types(a, *arguments, stock=stock, **options):
            assert not np.any(a)
            return stock(a, *arguments, **options)

        only_for_types.__name__ = name
        monkeypatch.setattr(np, name, only_for_types)
    assert_allclose(job(midspan.numpy), expected, 1e-14, strict=True)

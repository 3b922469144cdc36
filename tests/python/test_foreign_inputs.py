"""Inputs whose memory is not the whole story, and the advice that a refusal gives."""

import warnings
from collections import deque

import dask
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch
import xarray as xr
from astropy.nddata import CCDData
from astropy.table import MaskedColumn
from astropy.units import m
from astropy.utils.masked import Masked

import midspan
import midspan.dask
import midspan.torch
from test_process import run_python
from torch_support import both_ways

VALUES, HIDDEN, NULLS = np.array([1, 100, 100]), np.array([False, True, True]), [1, None, None]


def masked():
    return np.ma.array(VALUES, mask=HIDDEN)


def masked_tensor():
    with warnings.catch_warnings(action="ignore"):  # that it is a prototype
        return torch.masked.masked_tensor(torch.tensor(VALUES), torch.tensor(~HIDDEN))


class GivesMasked:
    def __array__(self, dtype=None, copy=None):
        return masked()


class MaskedByInterface:
    __array_interface__ = VALUES.__array_interface__ | {"mask": ~HIDDEN}


class OwnSequence:
    def __init__(self, items):
        self.items = items

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        return self.items[index]


CARRIERS = {
    "numpy": masked,
    "__array__": GivesMasked,
    "__array_interface__": MaskedByInterface,
    "astropy": lambda: Masked(VALUES, mask=HIDDEN),
    "astropy quantity": lambda: Masked(VALUES * m, mask=HIDDEN),
    "astropy column": lambda: MaskedColumn(VALUES, mask=HIDDEN),
    "astropy frame": lambda: CCDData(VALUES, mask=HIDDEN, unit="adu"),
    "pandas array": lambda: pd.array(NULLS, "Int64"),
    "pandas series": lambda: pd.Series(NULLS, dtype="Float32"),
    "pandas booleans": lambda: pd.Series([True, None, None], dtype="boolean"),
    "pandas index": lambda: pd.Index(NULLS, dtype="Int8"),
    "pandas over arrow": lambda: pd.Series(NULLS, dtype="int64[pyarrow]"),
    "pandas frame": lambda: pd.DataFrame({"a": [1.0] * 3, "b": pd.array(NULLS, "Int64")}),
    "arrow": lambda: pa.array(VALUES, mask=HIDDEN),
    "arrow chunks": lambda: pa.chunked_array([[1], [None, None]], pa.int8()),
    "arrow table": lambda: pa.table({"a": NULLS}),
    "polars": lambda: pl.Series(NULLS),
    "polars frame": lambda: pl.DataFrame({"a": NULLS}),
    "torch": masked_tensor,
    "dask": lambda: da.from_array(masked(), 2),
    "dask of astropy": lambda: da.from_array(VALUES, 3).map_blocks(Masked, HIDDEN, meta=VALUES),
    "xarray": lambda: xr.DataArray(Masked(VALUES, mask=HIDDEN)),
    "xarray of dask": lambda: xr.DataArray(CARRIERS["dask of astropy"]()),
}


def follow_advice(function, x, words):
    with pytest.raises((TypeError, ValueError), match=words) as refusal:
        function(x)
    advice = str(refusal.value).rpartition("pass ")[2]
    return eval(advice, {"x": x, "numpy": np, "dask": dask})


@pytest.mark.parametrize("name", CARRIERS)
def test_a_mask_is_refused_with_advice_that_works(name):
    x = CARRIERS[name]()
    for function in lambda x: midspan.kthvalue(x, 1), midspan.pdist, midspan.pdist_median:
        filled = follow_advice(function, x, "x is masked")
    assert midspan.nanmedian(filled) == 1
    assert np.isnan(midspan.median(filled))


@pytest.mark.parametrize("name", CARRIERS)
def test_a_median_obeys_a_mask_or_refuses_it(name):
    x = CARRIERS[name]()
    if name.startswith(("numpy", "astropy", "pandas")):
        assert midspan.quantile(x, 1) == 1
    else:
        follow_advice(midspan.median, x, "x is masked")


@pytest.mark.parametrize("name", CARRIERS)
@pytest.mark.parametrize(
    "nest",
    [
        lambda x: [x, x],
        lambda x: ([[x]],),
        lambda x: deque([x]),
        lambda x: [OwnSequence([x])],
        lambda x: [[np.zeros(np.shape(x))], [x]],
    ],
)
def test_a_mask_is_found_at_any_depth(name, nest):
    with pytest.raises(TypeError, match="an item of x is masked"):
        midspan.nanmedian(nest(CARRIERS[name]()))


def test_a_masked_element_of_a_list():
    for x in [[1, np.ma.masked]], [0.0] * 2_000_000 + [np.ma.masked], list(Masked(VALUES, HIDDEN)):
        with pytest.raises(TypeError, match="masked"):
            midspan.median(x)


def test_nanmedian_skips_nulls_unless_that_rounds_integers():
    for make in pa.array, pl.Series, lambda x: pd.Series(x, dtype="Int64"):
        assert midspan.nanmedian(make([5, None, 7, 6])) == 6
    for make in pa.array, pl.Series:
        with pytest.raises(TypeError, match="nulls"):
            midspan.nanmedian(make([2**60 + 1, None]))


def test_what_hides_nothing_is_taken():
    for x in (
        Masked(VALUES),
        pd.Series(VALUES, dtype="Int64"),
        pd.DataFrame({"mask": VALUES}),
        pa.array(VALUES),
        pl.Series(VALUES),
        xr.DataArray(VALUES, {"mask": ("t", HIDDEN)}, "t"),
        da.from_array(VALUES, 2),
        deque([OwnSequence(range(99, 102))]),
    ):
        assert midspan.median(x) == 100
    assert np.isnan(midspan.median(pd.Series([1, np.nan])))


def test_a_masked_output_is_refused():
    with pytest.raises(TypeError, match="out is a masked array"):
        midspan.pdist(np.eye(3), out=Masked(np.zeros(3), mask=HIDDEN))


@pytest.mark.parametrize("name", ["median", "pdist", "pdist_median"])
def test_masked_chunks_are_refused_even_if_dask_does_not_know_of_them(name):
    function, x = getattr(midspan.dask, name), da.arange(8, chunks=4).reshape(4, 2)
    filled = follow_advice(function, da.ma.masked_less(x, 1), "masked")
    assert np.isnan(function(filled).compute()).any()
    for hide in lambda c: np.ma.masked_less(c, 1), lambda c: Masked(c, mask=c < 1):
        with pytest.raises(TypeError, match="masked"):
            function(x.map_blocks(hide, meta=x._meta)).compute()


def test_a_list_that_holds_itself():
    first, last = [], [np.zeros(2)]
    first += [first, first]
    last += [last, last]
    for x in first, last:
        with pytest.raises(ValueError, match=r"nested too deeply|inhomogeneous"):
            midspan.median(x)


def negated():
    return torch.tensor([[1 + 1j], [2 + 2j], [4 + 4j]]).conj().imag


def test_a_tensor_with_the_negative_bit():
    x = negated()
    assert x.is_neg()
    for same in x, list(x), [[x]], torch.nn.Parameter(x, requires_grad=False):
        assert (midspan.median(same), midspan.kthvalue(same, 1)) == (-2, -4)
    assert midspan.dask.median(x).compute() == -2


@both_ways
def test_the_negative_bit_in_pytorchs_functions(way):
    x, out = negated(), (negated()[0], torch.zeros(1, dtype=torch.int64))
    leaf = torch.tensor([[0.0], [1], [3]], requires_grad=True)
    with way() as api:
        assert api.median(x) == api.nanmedian(x, 0).values == -2
        assert api.kthvalue(x, 1, 0).values == -4
        api.median(leaf.detach(), 0, out=out)
        api.pdist(leaf).backward(x[:, 0])
    assert out[0] == 1
    assert leaf.grad.tolist() == [[3], [3], [-6]]


def test_tensors_with_no_values_in_memory_are_refused():
    with torch._subclasses.FakeTensorMode():
        fake = torch.ones(3)
    for x in fake, torch._efficientzerotensor(3), torch.ones(3, device="meta"):
        with pytest.raises(ValueError, match=r"cannot be read|CPU"):
            midspan.median(x)


ROWS = np.array([[0, 0], [3, 4], [9, 12]])


@pytest.mark.parametrize(
    ("x", "words"),
    [
        (scipy.sparse.csr_matrix(ROWS), "sparse"),
        (scipy.sparse.dok_array(ROWS), "sparse"),
        (torch.tensor(ROWS).bfloat16(), "midspan.torch"),
        (torch.tensor(ROWS + 1j).conj(), "real part"),
        ((ROWS + 1j).tolist(), "real part"),
        (ROWS.astype(str).tolist(), "astype"),
        (ROWS.astype(object), "astype"),
        (ROWS.astype(np.longdouble), "astype"),
        (ROWS.astype("M8[s]"), "NaT"),
        (np.rec.fromarrays(ROWS.T), "field"),
        (pd.Series(list(ROWS)), "stack"),
        (pa.array(ROWS.tolist()), "stack"),
        (pd.DataFrame(ROWS).assign(name=list("abc")), "numeric columns"),
        (pd.DataFrame(ROWS, dtype="Int64"), "astype"),
        (iter(ROWS), "list"),
        (dict(enumerate(ROWS)), "values"),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_the_advice_works(x, words):
    assert midspan.pdist(follow_advice(midspan.pdist, x, words)).tolist() == [5, 15, 10]


@pytest.mark.parametrize(
    ("x", "words"),
    [
        ("rows.csv", "names a file"),
        (None, "None is not an array"),
        ([["1", "n/a"]], "holds 'n/a'"),
        ([1, pd.NA], "holds <NA>"),
        ([10**400], "holds 1000"),
        (pd.Series([[1], [2, 3]]), "differ in length"),
    ],
)
def test_no_conversion_is_advised_that_would_fail(x, words):
    with pytest.raises(TypeError, match=words) as refusal:
        midspan.median(x)
    assert "pass" not in str(refusal.value)


@pytest.mark.parametrize("api", [midspan, midspan.dask])
@pytest.mark.parametrize("make", [np.array, np.ndarray.tolist, torch.tensor, pd.DataFrame])
def test_a_second_matrix_is_called_one(api, make):
    for function in api.pdist, api.pdist_median:
        with pytest.raises(ValueError, match=r"^p is an array;.*cdist"):
            function(ROWS, make(ROWS))


def test_other_misplaced_arguments():
    with pytest.raises(ValueError, match=r"^axis is an array; it must be None"):
        midspan.median(ROWS, ROWS)


def test_dasks_query_planning_is_refused_by_name():
    script = """
import dask.array as da, midspan.dask
for name in midspan.dask.__all__:
    try:
        getattr(midspan.dask, name)(da.ones((4, 4)), *[0.5] * ("quantile" in name))
    except NotImplementedError as error:
        assert "set array.query-planning" in str(error)
    else:
        raise SystemExit(name)
"""
    run_python("-c", script, DASK_ARRAY__QUERY_PLANNING="True")

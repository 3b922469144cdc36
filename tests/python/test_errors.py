import numpy as np
import pytest
import torch
from numpy.exceptions import AxisError

import midspan

X = np.arange(12, dtype=np.float32).reshape(4, 3)
FUNCTIONS = [midspan.pdist, midspan.median, midspan.nanmedian, lambda x: midspan.kthvalue(x, 1)]


class HidesAMask:
    def __array__(self, dtype=None, copy=None):
        return np.ma.array(X)


class OfAnUnknownType:
    def __dlpack__(self, **options):
        raise BufferError("Unsupported dtype in DLTensor.")


class OnAnotherDevice:
    def __dlpack__(self, **options):
        raise AssertionError("the data must not be asked for")

    def __dlpack_device__(self):
        return 2, 0


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("x", "error", "words"),
    [
        (list(np.ma.array(X)), TypeError, "masked.*filled"),
        (HidesAMask(), TypeError, "masked.*filled"),
        (X.astype(complex), TypeError, "complex128.*x.real"),
        (X.astype(object), TypeError, "object.*astype"),
        (X.astype(str), TypeError, "<U.*astype"),
        (X.astype(bytes), TypeError, r"\|S.*astype"),
        (X.astype("T"), TypeError, "StringDType.*astype"),
        (X.astype(np.longdouble), TypeError, "astype"),
        (np.zeros((2, 2), "V2"), TypeError, "V2"),
        (None, TypeError, "object"),
        ([[1, 2], [3]], ValueError, "inhomogeneous"),
        (OnAnotherDevice(), ValueError, "on the CPU"),
        (OfAnUnknownType(), ValueError, "ml_dtypes.bfloat16"),
        (torch.ones(2, 2, requires_grad=True), ValueError, "detach"),
    ],
)
def test_unusable_input(function, x, error, words):
    with pytest.raises(error, match=words):
        function(x)


def _read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"x": X[0]}, "x has rank 1"),
        ({"x": X[None]}, r"out has shape \(6,\); it must have \(1, 6\)"),
        ({"x": np.broadcast_to(X[0], (2**33, 3))}, "8589934592 rows"),
        ({"p": -1}, "p is -1"),
        ({"p": np.nan}, "p is -?nan"),
        ({"p": None}, "p is None"),
        ({"p": 1, "squared": True}, "squared"),
        ({"start": -1}, "start is -1"),
        ({"stop": 7}, "stop is 7.*<= 6"),
        ({"start": 3, "stop": 2}, "start is 3 and stop is 2"),
        ({"start": 1.0}, "start is 1.0"),
        ({"stop": 2**70}, "stop is 1180"),
        ({"dtype": np.int32}, "dtype is .*int32"),
        ({"dtype": "no such type"}, "dtype is 'no such type'"),
        ({"dtype": X.dtype.newbyteorder()}, "native byte order"),
        ({"dtype": np.float64}, "out has dtype float32; it must have dtype float64"),
        ({"out": [0] * 6}, "out is .*NumPy array"),
        ({"out": np.zeros(6, int)}, "out.dtype is"),
        ({"out": np.zeros(5)}, r"out has shape \(5,\); it must have \(6,\)"),
        ({"out": _read_only(np.zeros(6))}, "out is read-only"),
        ({"out": X.ravel()[6:]}, "out .* overlaps x"),
        ({"out": np.lib.stride_tricks.as_strided(np.zeros(1), (6,), (0,))}, "may overlap"),
        ({"threads": 0}, "threads is 0"),
        ({"threads": -2}, "threads is -2"),
        ({"threads": 1.5}, "threads is 1.5"),
    ],
)
def test_bad_pdist_arguments(arguments, words):
    out = np.full(6, -1, np.float32)
    with pytest.raises(ValueError, match=words):
        midspan.pdist(**{"x": X, "out": out} | arguments)
    assert (out == -1).all()
    assert X.ravel().tolist() == list(range(12))


@pytest.mark.parametrize("function", [midspan.median, midspan.nanmedian])
@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"axis": 2}, AxisError, "axis 2 is out of bounds"),
        ({"axis": (0, -3)}, AxisError, "axis -3 is out of bounds"),
        ({"axis": 2**32}, AxisError, "axis 4294967296"),
        ({"axis": (1, -1)}, AxisError, "axis 1 is repeated"),
        ({"axis": 0.0}, ValueError, "axis is 0.0"),
        ({"axis": True}, ValueError, "axis is True"),
        ({"axis": (0,), "return_indices": True}, ValueError, "axis is .*return_indices"),
        ({"even": "upper"}, ValueError, "even is 'upper'; it must be 'lower' or 'mean'"),
        ({"even": "mean", "return_indices": True}, ValueError, "even is 'mean'.*return_indices"),
        ({"ties": None}, ValueError, "ties is None; it must be 'first' or 'stable'"),
        ({"keepdims": True}, ValueError, r"out has shape \(3,\); it must have \(1, 3\)"),
        ({"x": X[:0]}, ValueError, "empty|length 0"),
        ({"x": np.empty(0, int), "axis": None, "out": None}, ValueError, "empty"),
        ({"out": np.zeros(3)}, ValueError, "out has dtype float64"),
        ({"out": X[0]}, ValueError, "overlaps x"),
        ({"out": np.ma.zeros(3, np.float32)}, TypeError, "out is a masked array"),
        ({"out": (X,), "return_indices": True}, ValueError, "pair"),
        ({"out": (None, np.zeros(3)), "return_indices": True}, ValueError, r"out\[1\].*int64"),
        ({"dim": 0}, TypeError, "unexpected keyword argument 'dim'"),
    ],
)
def test_bad_median_arguments(function, arguments, error, words):
    out = np.full(3, -1, np.float32)
    with pytest.raises(error, match=words):
        function(**{"x": X, "axis": 0, "out": out} | arguments)
    assert (out == -1).all()


@pytest.mark.parametrize("k", [0, -1, 5, 2**64, 1.0, None])
def test_bad_k(k):
    with pytest.raises(ValueError, match=f"k is {k}"):
        midspan.kthvalue(X, k, 0)


def test_malformed_calls():
    with pytest.raises(TypeError, match="missing required argument 'k'"):
        midspan.kthvalue(X)
    with pytest.raises(TypeError, match="multiple values for argument 'p'"):
        midspan.pdist(X, 2, p=2)


def test_a_result_larger_than_any_memory():
    with pytest.raises(MemoryError):
        midspan.pdist(np.broadcast_to(X[0], (2**30, 3)))
    with pytest.raises(MemoryError):
        midspan.median(np.broadcast_to(X[0], (2**58, 3)), 1)

"""Errors for unusable arguments. Where one says "pass", an expression that works follows."""

import os
import re
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from midspan._masks import how_to_fill, is_instance

# Trying a conversion on this many elements takes about a millisecond.
_TRIED = 10_000


def refuse_sparse(x: Any) -> None:
    if is_instance(x, "scipy.sparse", "sparray", "spmatrix"):
        raise TypeError("x is a sparse matrix; it must be dense: pass x.toarray()")


def _for_one_object(x: Any) -> str:
    """NumPy makes a single element of whatever is no array or sequence."""
    if isinstance(x, str | os.PathLike):
        return "if it names a file, load that with numpy.load or numpy.loadtxt"
    if isinstance(x, bytes):
        return "for its bytes, pass numpy.frombuffer(x, numpy.uint8)"
    if isinstance(x, Mapping):
        return "pass list(x.values())"
    if isinstance(x, Iterable):
        return "pass list(x)"
    return f"{reprlib.repr(x)} is not an array of numbers"


def _for_objects(array: NDArray[Any], name: str) -> str:
    some = array.flat[:: max(array.size // _TRIED, 1)].tolist()
    if array.ndim == 1 and some and all(isinstance(item, np.ndarray | list) for item in some):
        if len({len(item) for item in some}) > 1:
            return "its rows differ in length"
        return f"pass numpy.stack({name})"
    for item in some:
        try:
            float("nan" if item is None else item)
        except (TypeError, ValueError, OverflowError):
            return f"it holds {reprlib.repr(item)}, which cannot be converted to a float"
    return f"pass {name}.astype(float)"


def _for_dtype(array: NDArray[Any], x: Any) -> str:
    name = "x" if isinstance(x, np.ndarray) else "numpy.asarray(x)"
    kind = array.dtype.kind
    if kind == "c":
        return f"for the real part, pass {'x' if hasattr(x, 'real') else name}.real"
    if kind in "mM":
        return f"remove any NaT, and pass {name}.astype('int64')"
    if array.dtype.names:
        return f"for a column for each field, pass numpy.array({name}.tolist(), float)"
    if array.dtype.type is np.void:
        return "view its bytes as the type that they hold"
    if kind not in "OSTU":
        return f"pass {name}.astype(float)"
    if array.ndim == 0 and not isinstance(x, np.ndarray):
        return _for_one_object(x)
    if is_instance(x, "pandas", "DataFrame") and x.select_dtypes(exclude=["number", "bool"]).size:
        return "for its numeric columns, pass x.select_dtypes('number').astype(float)"
    return _for_objects(array, name)


def refuse_dtype(array: NDArray[Any], x: Any) -> NoReturn:
    """`array` is what x, as the caller gave it, was converted to."""
    raise TypeError(
        f"x has dtype {array.dtype}; it must be float16, bfloat16, float32, float64, "
        f"an integer type or bool: {_for_dtype(array, x)}"
    )


def name_input(error: BaseException, name: str) -> None:
    """Rewords a refusal of "x" for an argument of another name."""
    if type(error) in (TypeError, ValueError) and str(error).startswith(("x ", "an item of x ")):
        error.args = (re.sub(r"(?<![\w'])x\b", name, str(error)),)


def refuse_p(p: Any) -> NoReturn:
    allowed = "it must be a real number, or a metric's name"
    if isinstance(p, list | tuple) or len(getattr(p, "shape", ())):
        raise ValueError(
            f"p is an array; {allowed}. cdist gives the distances between the rows of two matrices"
        )
    raise ValueError(f"p is {reprlib.repr(p)}; {allowed}")


def refuse_masked_output(out: NDArray[Any]) -> None:
    if how_to_fill(out):
        raise TypeError(
            "out is a masked array, whose mask would be ignored; pass numpy.asarray(out)"
        )

"""Each function tries midspan, and else calls NumPy, which also names any bad argument."""

import warnings
from collections.abc import Callable
from functools import lru_cache
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

import midspan

_NO_VALUE: Any = np._NoValue
_DEFAULTS = {"overwrite_input": False, "keepdims": False, "method": "linear"}


def _plain(a: Any) -> NDArray[Any] | None:
    """The array that NumPy would work on, unless its class has a say in the result."""
    if type(a) in (np.ndarray, np.memmap):
        return np.asarray(a)
    if hasattr(a, "__array_function__"):
        return None
    array = np.asanyarray(a)
    return array if type(array) is np.ndarray else None


def _is_ours(array: NDArray[Any]) -> bool:
    """NumPy rounds dates in ways of its own, and has its own rules for no axes or no values."""
    return array.dtype.kind in "biuf" and array.ndim > 0 and array.size > 0


def _axes(a: NDArray[Any], axis: Any) -> list[int]:
    named = range(a.ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    return [index(each) % a.ndim for each in named]


def _reduced_shape(a: NDArray[Any], axis: Any, keepdims: bool) -> tuple[int, ...]:
    axes = _axes(a, axis)
    return tuple(1 if i in axes else n for i, n in enumerate(a.shape) if keepdims or i not in axes)


def _warn_of_empty_slices(a: NDArray[Any], axis: Any, result: Any) -> None:
    """Once for each, as NumPy does. The mean of opposite infinities is NaN too."""
    suspects = np.isnan(result)
    if not suspects.any():
        return
    axes = _axes(a, axis)
    slices = np.moveaxis(a, axes, range(a.ndim - len(axes), a.ndim))
    found = slices[suspects.reshape(-1, *_reduced_shape(a, axis, False)).all(axis=0)]
    for _ in range(np.isnan(found).all(axis=tuple(range(1, found.ndim))).sum()):
        warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=4)


def _is_default(name: str, value: Any) -> bool:
    default = _DEFAULTS.get(name)
    return value is _NO_VALUE or (type(value) is type(default) and value == default)


def _reduce(
    stock: Callable[..., Any],
    a: Any,
    q: tuple[Any, ...],
    axis: Any,
    out: Any,
    overwrite_input: bool,
    keepdims: Any,
    **options: Any,
) -> Any:
    """`q` is empty for a median."""
    ours: Callable[..., Any] = _quantile if q else _median
    array = _plain(a)
    if array is not None and _is_ours(array) and (out is None or type(out) is np.ndarray):
        axes = tuple(axis) if type(axis) is list else axis
        try:
            result = ours(stock, array, *q, axes, keepdims is not _NO_VALUE and keepdims, **options)
        except (TypeError, ValueError):
            result = None
        if result is not None and (
            out is None or (out.shape, out.dtype) == (result.shape, result.dtype)
        ):
            if stock.__name__.startswith("nan"):
                _warn_of_empty_slices(array, axes, result)
            if out is None:
                return result
            out[...] = result
            return out
    # Another library's array gets these as they are, and may not know them all.
    options |= {"axis": axis, "out": out, "overwrite_input": overwrite_input, "keepdims": keepdims}
    given = {name: value for name, value in options.items() if not _is_default(name, value)}
    return stock(a if array is None else array, *q, **given)


def _median(stock: Callable[..., Any], a: NDArray[Any], axis: Any, keepdims: bool) -> Any:
    ours = midspan.nanmedian if stock.__name__.startswith("nan") else midspan.median
    return ours(a, axis, keepdims=keepdims, even="mean")


@lru_cache(1024)
def _result_type(
    stock: Callable[..., Any], dtype: np.dtype[Any], q_type: Any, q_rank: int, method: str
) -> np.dtype[Any]:
    """NumPy's rule differs between its versions, so the installed one is asked."""
    q = q_type(0) if q_type in (int, float) else np.zeros((1,) * q_rank, q_type)
    found: np.dtype[Any] = np.asarray(stock(np.zeros(2, dtype), q, method=method)).dtype
    return found.newbyteorder("=")


def _quantile(
    stock: Callable[..., Any],
    a: NDArray[Any],
    q: Any,
    axis: Any,
    keepdims: bool,
    method: Any,
    weights: Any,
) -> Any:
    fractions = _plain(q)
    if weights is not None or fractions is None or fractions.ndim > 2 or fractions.size == 0:
        return None
    # NumPy works out positions in q's own type.
    if fractions.dtype != np.float64 and fractions.dtype.kind not in "iu":
        return None
    q_type: Any = type(q) if type(q) in (int, float) else fractions.dtype.str
    dtype = _result_type(stock, a.dtype, q_type, fractions.ndim, method)
    if stock.__name__.endswith("percentile"):
        fractions = fractions / 100
    elif fractions.dtype.kind in "iu" and method == "linear":
        method = "lower"  # The ends are elements, which float64 could round.
    out = None
    if dtype == np.float64 and a.dtype.kind == "f" and a.itemsize < 8:
        out = np.empty(fractions.shape + _reduced_shape(a, axis, keepdims))
    ours = midspan.nanquantile if stock.__name__.startswith("nan") else midspan.quantile
    result = ours(a, fractions, axis, method=method, keepdims=keepdims, out=out)
    return result.astype(dtype, copy=False)[()]


def median(
    a: Any, axis: Any = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = False
) -> Any:
    """numpy.median, by selection."""
    return _reduce(np.median, a, (), axis, out, overwrite_input, keepdims)


def nanmedian(
    a: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    keepdims: bool = _NO_VALUE,
) -> Any:
    """numpy.nanmedian, by selection."""
    return _reduce(np.nanmedian, a, (), axis, out, overwrite_input, keepdims)


def quantile(
    a: Any,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Any:
    """numpy.quantile, by selection."""
    return _reduce(
        np.quantile, a, (q,), axis, out, overwrite_input, keepdims, method=method, weights=weights
    )


def nanquantile(
    a: Any,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = _NO_VALUE,
    *,
    weights: Any = None,
) -> Any:
    """numpy.nanquantile, by selection."""
    return _reduce(
        np.nanquantile,
        a,
        (q,),
        axis,
        out,
        overwrite_input,
        keepdims,
        method=method,
        weights=weights,
    )


def percentile(
    a: Any,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Any:
    """numpy.percentile, by selection."""
    return _reduce(
        np.percentile, a, (q,), axis, out, overwrite_input, keepdims, method=method, weights=weights
    )


def nanpercentile(
    a: Any,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = _NO_VALUE,
    *,
    weights: Any = None,
) -> Any:
    """numpy.nanpercentile, by selection."""
    return _reduce(
        np.nanpercentile,
        a,
        (q,),
        axis,
        out,
        overwrite_input,
        keepdims,
        method=method,
        weights=weights,
    )

"""The rarer arguments and results of a selection: masks, nulls, `where` and arrays of q."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from midspan._advice import name_input
from midspan._arrays import EXACT_INTEGERS, as_array
from midspan._masks import FILL_ARROW, FILL_PANDAS, has_pandas_gaps, how_to_fill, is_instance


class Input(NamedTuple):
    values: NDArray[Any]
    mask: NDArray[np.bool_] | None = None
    # Makes a masked array of the input's kind from values and a mask.
    masked: Callable[[Any, Any], Any] | None = None
    where: NDArray[np.bool_] | None = None


def _numpy_masked(values: Any, mask: Any) -> Any:
    return np.ma.MaskedArray(values, mask) if values.ndim else np.ma.masked if mask else values


def _stored_type(dtype: Any) -> np.dtype[Any]:
    """The NumPy type that holds the values of one of pandas' types."""
    stored: np.dtype[Any] = getattr(dtype, "numpy_dtype", np.dtype(object))
    return dtype if isinstance(dtype, np.dtype) else stored


def _pandas_column(x: Any) -> Input:
    if not has_pandas_gaps(x):
        return Input(x.to_numpy(_stored_type(x.dtype)))
    mask = np.asarray(x.isna())
    values = np.zeros(len(x), _stored_type(x.dtype))
    values[~mask] = x[~mask].to_numpy(values.dtype)
    return Input(values, mask, _numpy_masked)


def _pandas_frame(x: Any) -> Input:
    columns = [_pandas_column(column) for _, column in x.items()]
    values = np.stack([column.values for column in columns]).T
    if all(column.mask is None for column in columns):
        return Input(values)
    masks = [np.zeros(len(x), bool) if c.mask is None else c.mask for c in columns]
    return Input(values, np.stack(masks).T, _numpy_masked)


def _is_nullable(dtypes: Any) -> bool:
    """Whether these are all numbers, all dates or all durations, and some type is pandas' own."""
    kinds = {_stored_type(dtype).kind for dtype in dtypes}
    alike = kinds <= set("biuf") or kinds in ({"m"}, {"M"})
    return alike and not all(isinstance(dtype, np.dtype) for dtype in dtypes)


def nulls_as_nan(x: Any) -> Any:
    """Its library's own conversion; or x, if it has no nulls or room for NaN would round it."""
    if how_to_fill(x) not in (FILL_PANDAS, FILL_ARROW):
        return x
    array = np.asarray(x)
    if array.dtype.kind == "f" and not (abs(array.astype(float)) >= EXACT_INTEGERS).any():
        return array
    return array if array.dtype.kind in "mM" else x


def _split(x: Any, skips_nan: bool) -> Input:
    if type(x) in (np.ndarray, list, tuple):
        return Input(as_array(x))
    if is_instance(x, "astropy.nddata", "NDDataArray") and x.mask is not None:
        x = np.asanyarray(x)
    if is_instance(x, "astropy.utils.masked", "MaskedNDArray"):
        return Input(np.asarray(x.unmasked), x.mask, sys.modules["astropy.utils.masked"].Masked)
    if is_instance(x, "numpy.ma", "MaskedArray"):
        mask = np.ma.getmask(x)
        return Input(np.asarray(x), mask if isinstance(mask, np.ndarray) else None, _numpy_masked)
    if skips_nan and (array := nulls_as_nan(x)) is not x:
        return Input(array)
    if is_instance(x, "pandas", "DataFrame"):
        if _is_nullable(x.dtypes):
            return _pandas_frame(x)
    elif "pandas" in sys.modules and has_pandas_gaps(x) and _is_nullable([x.dtype]):
        return _pandas_column(x)
    return Input(as_array(x))


def _named_array(argument: Any, name: str, filler: str) -> NDArray[Any]:
    if how_to_fill(argument):
        raise TypeError(f"{name} is masked or has nulls; it must be plain: fill it with {filler}")
    try:
        return as_array(argument)
    except (TypeError, ValueError) as error:
        name_input(error, name)
        raise


def _read_where(where: Any, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    array = _named_array(where, "where", "False, as where.filled(False) does")
    if array.dtype != bool:
        raise TypeError(f"where has dtype {array.dtype}; it must be boolean, as x > 0 is")
    lengths = zip(reversed(array.shape), reversed(shape), strict=False)
    if array.ndim > len(shape) or any(length not in (1, full) for length, full in lengths):
        raise ValueError(f"where has shape {array.shape}; it must broadcast to x's, {shape}")
    return array


def read_input(x: Any, where: Any, skips_nan: bool) -> Input:
    """Arrays and their masks share the caller's memory. A mask that is not obeyed is refused."""
    found = _split(x, skips_nan)
    return found if where is None else found._replace(where=_read_where(where, found.values.shape))


def read_q(q: Any) -> NDArray[np.float64]:
    """A copy, which no other thread can change after it is checked."""
    array = _named_array(q, "q", "numbers from 0 to 1")
    if array.dtype.kind not in "iuf":
        raise TypeError(f"q has dtype {array.dtype}; it must be real numbers from 0 to 1")
    return np.array(array, np.float64, order="C")


def duration_type(dates: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype("m" + dates.str[2:])


def refuse_empty(filled: NDArray[np.bool_], dtype: np.dtype[Any]) -> None:
    if filled.all():
        return
    place = tuple(map(int, np.unravel_index(filled.argmin(), filled.shape)))
    raise ValueError(
        f"where leaves nothing {f'for the result at {place}' if place else 'of x'}, and {dtype} "
        "has no NaN; for a masked result, pass a masked array"
    )


def mask_empty(masked: Callable[[Any, Any], Any], filled: NDArray[np.bool_], result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(mask_empty(masked, filled, part) for part in result)
    if isinstance(result, np.generic) and filled:
        return result
    return masked(np.asarray(result), ~np.broadcast_to(filled, result.shape))

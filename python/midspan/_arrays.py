"""Whatever is not a plain array becomes one here, with the values that it stands for."""

import math
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from midspan._advice import refuse_sparse
from midspan._masks import how_to_fill, is_instance

_DLPACK_CPU = 1
_MAX_RANK = 64
_TOO_DEEP = f"x is nested too deeply; it may have {_MAX_RANK} dimensions"
PIECE = 1 << 20  # values converted at once, after which Ctrl-C gets a turn
EXACT_INTEGERS = 2**53  # float64 holds every integer below this

# NumPy converts these as they stand.
_SIMPLE = (float, int, complex, str, bytes, np.generic, type(None))


class _MaskError(Exception):
    """Its arguments are how to fill the masked object, and whether that is an item of x."""


def _from_tensor(x: Any) -> Any:
    """Never by DLPack, which hands over a tensor's memory even if that is not its values."""
    if not x.is_cpu:
        raise ValueError(f"x is on device {x.device}; it must be on the CPU")
    try:
        return x.resolve_conj().resolve_neg().numpy()
    except (TypeError, RuntimeError) as error:
        advice = "; use midspan.torch, or pass x.float()" if "BFloat16" in str(error) else ""
        raise ValueError(f"x cannot be read as an array: {error}{advice}") from error


def _from_dlpack(x: Any) -> NDArray[Any]:
    if hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] != _DLPACK_CPU:
        raise ValueError(f"x is on device {x.__dlpack_device__()}; it must be on the CPU")
    try:
        return np.from_dlpack(x)
    except (BufferError, RuntimeError) as error:
        advice = " For bfloat16, pass an ml_dtypes.bfloat16 array." if "dtype" in str(error) else ""
        raise ValueError(f"x cannot be read as an array: {error}{advice}") from error


def _convert(x: Any) -> Any:
    if is_instance(x, "torch", "Tensor"):
        return _from_tensor(x)
    if not hasattr(x, "__dlpack__"):
        return np.asanyarray(x)
    if hasattr(x, "__array__"):
        try:
            return np.asanyarray(x)
        except (TypeError, RuntimeError):
            pass  # DLPack may still serve, or else name the cause.
    return _from_dlpack(x)


def _is_sequence(x: Any) -> bool:
    """Whether NumPy would read x item by item."""
    kind = type(x)
    if kind is list or kind is tuple:
        return True
    if kind is float or kind is int:
        return False
    refuse_sparse(x)
    if not (hasattr(kind, "__len__") and hasattr(kind, "__getitem__")) or hasattr(kind, "keys"):
        return False
    if isinstance(x, _SIMPLE) or any(
        hasattr(x, f"__{name}__") for name in ("array", "array_interface", "array_struct", "dlpack")
    ):
        return False
    try:
        memoryview(x).release()
    except TypeError:
        return True
    return False


def _listed_shape(x: Any) -> list[int]:
    """The lengths of nested sequences, judging by the first at each depth."""
    shape: list[int] = []
    while _is_sequence(x):
        if len(shape) == _MAX_RANK:
            raise ValueError(_TOO_DEEP)
        shape.append(len(x))
        x = next(iter(x), None)
    return shape


def _listed_kinds(x: Sequence[Any], rank: int) -> set[type] | None:
    """The types at the last depth, or None if one above it is not a plain list or tuple."""
    for _ in range(rank - 1):
        if not set(map(type, x)) <= {list, tuple}:
            return None
        x = list(chain.from_iterable(x))
    return set(map(type, x))


def _keep_integers(array: NDArray[Any], x: Any) -> NDArray[Any]:
    """NumPy makes floats of a mixture of signed integers and unsigned ones of 64 bits."""
    if array.dtype != np.float64 or not array.size:
        return array
    first = x
    while type(first) in (list, tuple):
        first = first[0]
    if np.asarray(first).dtype.kind == "f" or not abs(array).max() >= EXACT_INTEGERS:
        return array
    exact = np.array(x, object)
    if not all(isinstance(item, int | np.integer) for item in exact.flat):
        return array
    integers = [int(item) for item in exact.flat]
    if min(integers) < 0 and max(integers) >= 2**63:
        raise ValueError(
            "x holds integers that neither int64 nor uint64 can all hold; "
            "to round them, pass numpy.array(x, float)"
        )
    return np.array(integers, np.int64 if min(integers) < 0 else np.uint64).reshape(array.shape)


def _from_sequence(x: Any, depth: int) -> NDArray[Any]:
    shape = _listed_shape(x)
    items = x if type(x) in (list, tuple) else list(x)
    step = PIECE // max(math.prod(shape[1:]), 1)
    if 0 < step < len(items):
        pieces = [_from_sequence(items[i : i + step], depth) for i in range(0, len(items), step)]
        return _keep_integers(np.concatenate(pieces), items)
    kinds = _listed_kinds(items, len(shape)) if step else None
    if kinds is None or not all(kind is np.ndarray or issubclass(kind, _SIMPLE) for kind in kinds):
        if depth == _MAX_RANK:
            raise ValueError(_TOO_DEEP)
        try:
            items = [i if isinstance(i, _SIMPLE) else _as_array(i, depth + 1)[()] for i in items]
        except _MaskError as error:
            raise _MaskError(error.args[0], True) from None
    return _keep_integers(np.array(items), items)


def _as_array(x: Any, depth: int) -> NDArray[Any]:
    if type(x) is np.ndarray:
        return x
    if type(x) in (list, tuple):
        return _from_sequence(x, depth)
    # The conversions of these two drop the mask of what they wrap.
    if is_instance(x, "xarray", "DataArray", "Variable"):
        inner, name = x.data, "x.data"
        if is_instance(inner, "dask.array", "Array"):
            inner, name = inner.compute(), "x.data.compute()"
    elif is_instance(x, "dask.array", "Array"):
        inner, name = x.compute(), "x.compute()"
    elif fill := how_to_fill(x):
        raise _MaskError(fill, False)
    elif _is_sequence(x):
        return _from_sequence(x, depth)
    else:
        inner, name = _convert(x), "numpy.asanyarray(x)"
    if inner is not x and type(inner) is not np.ndarray and (fill := how_to_fill(inner)):
        raise _MaskError(re.sub(r"\bx\b", name, fill), False)
    return np.asarray(inner)


def as_array(x: Any) -> NDArray[Any]:
    """x as a plain array, sharing its memory where it has any. Every mask is refused here."""
    try:
        return _as_array(x, 0)
    except _MaskError as error:
        fill, is_item = error.args
    raise TypeError(
        f"{'an item of x' if is_item else 'x'} is masked or has nulls, and its mask would be "
        "ignored; for NaN in those places, which nanmedian skips, "
        f"{'as each such item x ' if is_item else ''}pass {fill}"
    )

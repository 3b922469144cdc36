"""Finds the masks that a conversion to a plain array would drop. It imports no other library."""

import sys
from typing import Any

import numpy as np

_FILL_NUMPY = "x.astype(float).filled(numpy.nan)"
# For the libraries whose own conversion writes NaN in each gap.
FILL_PANDAS = "x.to_numpy(float, na_value=numpy.nan)"
FILL_ARROW = "numpy.asarray(x, float)"
_FILL_TORCH = "x.get_data().double().masked_fill(~x.get_mask(), numpy.nan)"
_FILL_ANY = "numpy.where(x.mask, numpy.nan, numpy.asarray(x))"
_FILL_INTERFACE = "numpy.where(x.__array_interface__['mask'], x, numpy.nan)"


def is_instance(x: object, module: str, *names: str) -> bool:
    """No object has one of a module's classes before the module is loaded."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(x, tuple(getattr(loaded, n, ()) for n in names))


def has_pandas_gaps(x: Any) -> bool:
    if is_instance(x, "pandas", "DataFrame"):
        nullable = [i for i, dtype in enumerate(x.dtypes) if not isinstance(dtype, np.dtype)]
        return any(has_pandas_gaps(x.iloc[:, i]) for i in nullable)
    # The other types mark a gap with NaN, which is a value like any other.
    marker = getattr(getattr(x, "dtype", None), "na_value", None)
    return marker is not None and marker is sys.modules["pandas"].NA and bool(x.isna().any())


def _has_arrow_nulls(x: Any) -> bool:
    if is_instance(x, "pyarrow", "Table", "RecordBatch"):
        return any(map(_has_arrow_nulls, x.columns))
    if is_instance(x, "polars", "DataFrame"):
        return any(map(_has_arrow_nulls, x.get_columns()))
    if is_instance(x, "polars", "Series"):
        return bool(x.null_count())
    return is_instance(x, "pyarrow", "Array", "ChunkedArray") and x.null_count > 0


def how_to_fill(x: Any) -> str | None:
    """If x carries a mask, an expression for x with NaN in the masked places."""
    if is_instance(x, "numpy.ma", "MaskedArray"):
        return _FILL_NUMPY
    if is_instance(x, "torch.masked", "MaskedTensor"):
        return _FILL_TORCH
    if "pandas" in sys.modules and has_pandas_gaps(x):
        return FILL_PANDAS
    if _has_arrow_nulls(x):
        return FILL_ARROW
    # astropy's classes and wrappers of NumPy's follow NumPy: True hides an element.
    mask = getattr(x, "mask", None)
    if isinstance(mask, np.ndarray | np.bool_) and mask.dtype == bool and mask.any():
        return _FILL_ANY
    if not isinstance(x, np.ndarray | type):
        # Part of NumPy's protocol, which NumPy itself passes over.
        valid = getattr(x, "__array_interface__", {}).get("mask")
        if valid is not None and not np.all(valid):
            return _FILL_INTERFACE
    return None

"""Dask arrays in and out."""

import math
from typing import Any, SupportsFloat

import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

import midspan
from midspan._advice import name_input
from midspan._arrays import as_array


def _element(x: da.Array) -> NDArray[Any]:
    if isinstance(x._meta, np.ma.MaskedArray):
        raise TypeError(
            "x has masked chunks, whose masks would be ignored; "
            "for NaN in those places, pass dask.array.ma.filled(x.astype(float), numpy.nan)"
        )
    return as_array(x._meta)


def as_dask(x: Any) -> da.Array:
    """x as a Dask array, refused as on one machine if it is masked or of the wrong type."""
    if da.Array is not da.core.Array:
        raise NotImplementedError(
            "midspan.dask does not support Dask's experimental query planning for arrays; set "
            "array.query-planning (DASK_ARRAY__QUERY_PLANNING) to False before importing dask.array"
        )
    if is_dask_collection(x):
        x = da.asarray(x)
    element = _element(x) if isinstance(x, da.Array) else (x := as_array(x))
    midspan.median(np.zeros(1, element.dtype))
    array: da.Array = x if isinstance(x, da.Array) else da.from_array(x, "auto" if x.size else -1)
    return array


def as_dask_named(name: str, x: Any) -> da.Array:
    try:
        return as_dask(x)
    except (TypeError, ValueError) as error:
        name_input(error, name)
        raise


def metric_options(p: SupportsFloat | str, metric: str | None) -> dict[str, Any]:
    """Arguments that the library has accepted, as plain values."""
    return {"p": 2.0, "metric": p} if isinstance(p, str) else {"p": float(p), "metric": metric}


def is_sized(x: da.Array) -> bool:
    return not any(map(math.isnan, x.shape))


def stand_in(x: da.Array) -> NDArray[Any]:
    """At most one value, on which the library finds fault with a call exactly if it would on x."""
    if 0 in x.shape:
        return np.zeros([1 if math.isnan(length) else length for length in x.shape], x.dtype)
    return np.zeros((1,) * x.ndim, x.dtype)


def from_graph(
    graph: dict[Any, Any], name: str, x: Any, chunks: Any, dtype: Any, *others: Any
) -> da.Array:
    layers = HighLevelGraph.from_collections(name, graph, dependencies=[x, *others])
    return da.Array(layers, name, chunks, meta=np.empty((0,) * len(chunks), dtype))

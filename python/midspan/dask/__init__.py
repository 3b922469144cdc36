"""Distances and order statistics as lazy Dask arrays."""

from importlib.util import find_spec as _find_spec

if _find_spec("dask") is None:
    raise ModuleNotFoundError('midspan.dask needs Dask: pip install "dask[array]"', name="dask")

from midspan.dask._blocks import cdist, nearest
from midspan.dask._distances import pdist, pdist_median
from midspan.dask._statistics import mad, median, nanmad, nanmedian, nanquantile, quantile

__all__ = [
    "cdist",
    "mad",
    "median",
    "nanmad",
    "nanmedian",
    "nanquantile",
    "nearest",
    "pdist",
    "pdist_median",
    "quantile",
]

"""Fast, accurate pairwise distances and medians of NumPy arrays."""

from midspan._core import (
    cdist,
    info,
    kthvalue,
    mad,
    median,
    median_filter,
    nanmad,
    nanmedian,
    nanquantile,
    nearest,
    pdist,
    pdist_median,
    quantile,
    rolling_median,
    within,
)

__all__ = [
    "cdist",
    "info",
    "kthvalue",
    "mad",
    "median",
    "median_filter",
    "nanmad",
    "nanmedian",
    "nanquantile",
    "nearest",
    "pdist",
    "pdist_median",
    "quantile",
    "rolling_median",
    "within",
]
__version__: str = info()["version"]

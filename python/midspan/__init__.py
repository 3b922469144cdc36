"""Fast, accurate pairwise distances and medians of NumPy arrays."""

from midspan._core import (
    cdist,
    info,
    kthvalue,
    mad,
    median,
    nanmad,
    nanmedian,
    nanquantile,
    nearest,
    pdist,
    pdist_median,
    quantile,
    within,
)

__all__ = [
    "cdist",
    "info",
    "kthvalue",
    "mad",
    "median",
    "nanmad",
    "nanmedian",
    "nanquantile",
    "nearest",
    "pdist",
    "pdist_median",
    "quantile",
    "within",
]
__version__: str = info()["version"]

"""Fast, accurate pairwise distances and medians of NumPy arrays."""

from midspan._core import (
    cdist,
    info,
    kthvalue,
    median,
    nanmedian,
    nearest,
    pdist,
    pdist_median,
    within,
)

__all__ = [
    "cdist",
    "info",
    "kthvalue",
    "median",
    "nanmedian",
    "nearest",
    "pdist",
    "pdist_median",
    "within",
]
__version__: str = info()["version"]

"""NumPy's median, quantile and percentile and their nan forms, computed by midspan.

They have NumPy's signatures, results, warnings and exceptions, so they can be handed to pandas,
xarray and astropy. What midspan does not take goes to NumPy.
"""

from midspan.numpy._functions import (
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
)

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

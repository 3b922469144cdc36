"""PyTorch's pdist, cdist, median, nanmedian and kthvalue, computed by midspan on the CPU.

Call the functions in place of PyTorch's, or call install() once to reroute PyTorch's own.
"""

from importlib.util import find_spec as _find_spec

if _find_spec("torch") is None:
    raise ModuleNotFoundError("midspan.torch needs PyTorch: pip install torch", name="torch")

from midspan.torch._distances import cdist, pdist_median
from midspan.torch._functions import kthvalue, median, nanmedian, pdist
from midspan.torch._install import install, uninstall
from midspan.torch._quantile import nanquantile, quantile

__all__ = [
    "cdist",
    "install",
    "kthvalue",
    "median",
    "nanmedian",
    "nanquantile",
    "pdist",
    "pdist_median",
    "quantile",
    "uninstall",
]

"""Replaces the CPU kernels of PyTorch's own operators.

They sit below autograd, autocast, vmap and tensor subclasses, which therefore work as before.
Only cdist is also replaced at autograd's level, where PyTorch would choose an inexact gradient.
The dispatcher leaves out arguments that have their default value.
"""

import threading
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import torch
from torch import Tensor, get_num_threads
from torch.compiler import config

from midspan import _core
from midspan.torch import _compat, _distance_kernels, _kernels
from midspan.torch._compat import is_plain_dispatch, stock_kernel, unregister, untraced
from midspan.torch._distances import cdist_operator
from midspan.torch._kernels import MEDIAN

_Kernel: TypeAlias = Callable[..., Any]

_COMPUTE_MODES = (None, 0, 1, 2)
# torch.compile keeps graphs on disk, and cdist's differs while midspan is installed.
_CACHE_TAG = "+midspan"

_lock = threading.Lock()
_library: torch.library.Library | None = None


@untraced
def _pdist(stock: _Kernel, x: Tensor, p: float = 2.0) -> Tensor:
    found = _core._strided_pdist(x, p, get_num_threads())
    return stock(x, p) if found is NotImplemented else found


@untraced
def _pdist_backward(stock: _Kernel, grad: Tensor, x: Tensor, p: float, distances: Tensor) -> Tensor:
    if _kernels.takes_pdist_backward(grad, x, p):
        return _kernels.pdist_backward(grad, x, p, distances)
    return stock(grad, x, p, distances)


@untraced
def _cdist(keys: Any, x1: Tensor, x2: Tensor, p: float = 2.0, mode: int | None = None) -> Any:
    is_plain = is_plain_dispatch(keys)
    if mode in _COMPUTE_MODES:
        if is_plain and not (x1.requires_grad or x2.requires_grad):
            found = _core._strided_cdist(x1, x2, p, get_num_threads())
            if found is not NotImplemented:
                return found
        elif _distance_kernels.takes_cdist(x1, x2, p):
            return (cdist_operator if is_plain else _compat.cdist_without_products)(x1, x2, p)
    return _compat.stock_cdist(x1, x2, p, mode)


@untraced
def _cdist_forward(stock: _Kernel, x1: Tensor, x2: Tensor, p: float, mode: int | None) -> Tensor:
    found = _distance_kernels.cdist(x1, x2, p) if mode in _COMPUTE_MODES else NotImplemented
    return stock(x1, x2, p, mode) if found is NotImplemented else found


@untraced
def _euclidean_dist(stock: _Kernel, x1: Tensor, x2: Tensor) -> Tensor:
    found = _distance_kernels.cdist(x1, x2, 2)
    return stock(x1, x2) if found is NotImplemented else found


@untraced
def _cdist_backward(
    stock: _Kernel, grad: Tensor, x1: Tensor, x2: Tensor, p: float, distances: Tensor
) -> Tensor:
    if _distance_kernels.takes_cdist_backward(grad, x1, x2, p):
        return _distance_kernels.cdist_backward(grad, x1, x2, p, distances, True, False)[0]
    return stock(grad, x1, x2, p, distances)


@untraced
def _median(skip_nan: bool, stock: _Kernel, x: Tensor) -> Tensor:
    found = _core._strided_median(x, skip_nan, get_num_threads())
    return stock(x) if found is NotImplemented else found


@untraced
def _median_dim(skip_nan: bool, stock: _Kernel, x: Tensor, dim: int, keepdim: bool = False) -> Any:
    found = _core._strided_select(x, MEDIAN, dim, keepdim, skip_nan, get_num_threads())
    return stock(x, dim, keepdim) if found is NotImplemented else found


@untraced
def _median_out(
    skip_nan: bool,
    stock: _Kernel,
    x: Tensor,
    dim: int,
    keepdim: bool = False,
    *,
    values: Tensor,
    indices: Tensor,
) -> Any:
    if _kernels.takes_select(x, dim) and _kernels.select_into(
        x, MEDIAN, dim, keepdim, skip_nan, values, indices
    ):
        return values, indices
    return stock(x, dim, keepdim, values=values, indices=indices)


@untraced
def _kthvalue(stock: _Kernel, x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    found = _core._strided_select(x, k, dim, keepdim, False, get_num_threads())
    return stock(x, k, dim, keepdim) if found is NotImplemented else found


@untraced
def _kthvalue_out(
    stock: _Kernel,
    x: Tensor,
    k: int,
    dim: int = -1,
    keepdim: bool = False,
    *,
    values: Tensor,
    indices: Tensor,
) -> Any:
    if _kernels.takes_kthvalue(x, k, dim) and _kernels.select_into(
        x, k, dim, keepdim, False, values, indices
    ):
        return values, indices
    return stock(x, k, dim, keepdim, values=values, indices=indices)


# The remaining out= overloads, such as median.out, are built on these.
_REPLACEMENTS: dict[str, _Kernel] = {
    "_pdist_forward": _pdist,
    "_pdist_backward": _pdist_backward,
    "_cdist_forward": _cdist_forward,
    "_cdist_backward": _cdist_backward,
    "_euclidean_dist": _euclidean_dist,
    "median": partial(_median, False),
    "median.dim": partial(_median_dim, False),
    "median.dim_values": partial(_median_out, False),
    "nanmedian": partial(_median, True),
    "nanmedian.dim": partial(_median_dim, True),
    "nanmedian.dim_values": partial(_median_out, True),
    "kthvalue": _kthvalue,
    "kthvalue.values": _kthvalue_out,
}


def _replace_kernels(library: torch.library.Library) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for name, kernel in _REPLACEMENTS.items():
            library.impl(name, partial(kernel, stock_kernel(name)), "CPU")
        library.impl("cdist", _cdist, "AutogradCPU", with_keyset=True)
    _compat.forget_cdists_kernel()


def install() -> None:
    """Routes PyTorch's pdist, cdist, median, nanmedian and kthvalue on the CPU to midspan.

    It holds for the whole process. A second call does nothing. It needs PyTorch 2.9.
    """
    global _library
    with _lock:
        if _library is not None:
            return
        library = torch.library.Library("aten", "IMPL")
        try:
            _replace_kernels(library)
        except BaseException:
            unregister(library)
            raise
        _library = library
        config.cache_key_tag += _CACHE_TAG


def uninstall() -> None:
    """Restores PyTorch's own kernels. Does nothing if they are in place."""
    global _library
    with _lock:
        if _library is not None:
            unregister(_library)
            _library = None
            config.cache_key_tag = config.cache_key_tag.removesuffix(_CACHE_TAG)

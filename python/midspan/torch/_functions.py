"""The public functions. Each reads its arguments, and calls an operator or else PyTorch."""

# ruff: noqa: A002  (`input` is PyTorch's name for the first argument)

from collections.abc import Sequence
from typing import Any, TypeAlias, overload

import numpy as np
import torch
from torch import Tensor, return_types

from midspan.torch import _kernels, _operators
from midspan.torch._compat import is_ours, needs_dispatcher
from midspan.torch._kernels import MEDIAN

_Out: TypeAlias = Sequence[Tensor] | None

_HALF_TYPES = (torch.float16, torch.bfloat16)


def _is_direct(x: Tensor) -> bool:
    return not (needs_dispatcher(x) or _operators.needs_gradient(x))


def _is_integer(value: object) -> bool:
    return type(value) is int or isinstance(value, np.integer)


def _is_real(value: object) -> bool:
    return type(value) is float or _is_integer(value) or isinstance(value, np.floating)


def _is_writable(out: Any) -> bool:
    return (
        is_ours(out)
        and _is_direct(out)
        and (not out.is_inference() or torch.is_inference_mode_enabled())
    )


def _select(
    x: Tensor, k: int | None, dim: int, keepdim: bool, skip_nan: bool, out: _Out
) -> Sequence[Tensor] | None:
    """Values and indices, or None if `out` is one for PyTorch."""
    if out is None:
        pair: Sequence[Tensor] = _operators.select(x, k, dim, keepdim, skip_nan)
        return pair
    if (
        _is_direct(x)
        and isinstance(out, (tuple, list))
        and len(out) == 2
        and all(map(_is_writable, out))
        and _kernels.select_into(x, k, dim, keepdim, skip_nan, *out)
    ):
        torch.autograd.graph.increment_version(out)
        return out
    return None


def _respell(dim: Any, keepdim: Any, aliases: dict[str, Any]) -> tuple[Any, Any]:
    """Takes NumPy's spellings, which PyTorch accepts too, out of `aliases`."""
    if dim is None:
        dim = aliases.pop("axis", None)
    if keepdim is False:
        keepdim = aliases.pop("keepdims", False)
    return dim, keepdim


def _median(
    x: Tensor, dim: Any, keepdim: Any, out: _Out, aliases: dict[str, Any], skip_nan: bool
) -> Any:
    if aliases:
        dim, keepdim = _respell(dim, keepdim, aliases)
    stock = torch.nanmedian if skip_nan else torch.median
    if dim is None and keepdim is False and out is None:
        if aliases or not (is_ours(x) and _kernels.takes_median(x)):
            return stock(x, **aliases)
        return _operators.median(x, skip_nan)
    if (
        not aliases
        and _is_integer(dim)
        and type(keepdim) is bool
        and is_ours(x)
        and _kernels.takes_select(x, dim)
    ):
        pair = _select(x, MEDIAN, dim, keepdim, skip_nan, out)
        if pair is not None and out is None:
            return (return_types.nanmedian if skip_nan else return_types.median)(pair)
        if pair is not None:
            return (return_types.nanmedian_out if skip_nan else return_types.median_out)(pair)
    if out is not None:
        aliases["out"] = out
    return stock(x, dim, keepdim, **aliases)


def pdist(input: Tensor, p: float = 2) -> Tensor:
    """torch.pdist: the p-norm distance between every two rows. Also for float16 and bfloat16."""
    if _is_real(p) and is_ours(input) and _kernels.takes_pdist(input, p):
        return _operators.pdist(input, float(p))
    if isinstance(input, Tensor) and input.is_cpu and input.dtype in _HALF_TYPES:
        return torch.pdist(input.float(), p).to(input.dtype)
    return torch.pdist(input, p)


@overload
def median(input: Tensor) -> Tensor: ...
@overload
def median(
    input: Tensor, dim: int, keepdim: bool = False, *, out: _Out = None
) -> return_types.median: ...
def median(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    out: _Out = None,
    **aliases: Any,
) -> Any:
    """torch.median: the lower middle of everything, or (values, indices) along `dim`."""
    return _median(input, dim, keepdim, out, aliases, False)


@overload
def nanmedian(input: Tensor) -> Tensor: ...
@overload
def nanmedian(
    input: Tensor, dim: int, keepdim: bool = False, *, out: _Out = None
) -> return_types.nanmedian: ...
def nanmedian(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    out: _Out = None,
    **aliases: Any,
) -> Any:
    """torch.nanmedian: as median(), with NaNs left out."""
    return _median(input, dim, keepdim, out, aliases, True)


def kthvalue(
    input: Tensor,
    k: int,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    out: _Out = None,
    **aliases: Any,
) -> return_types.kthvalue:
    """torch.kthvalue: (values, indices) of the k-th smallest along `dim`, by default the last."""
    if aliases:
        dim, keepdim = _respell(dim, keepdim, aliases)
    if dim is None:
        dim = -1
    if (
        not aliases
        and _is_integer(k)
        and _is_integer(dim)
        and type(keepdim) is bool
        and is_ours(input)
        and _kernels.takes_kthvalue(input, k, dim)
    ):
        pair = _select(input, k, dim, keepdim, False, out)
        if pair is not None:
            return (return_types.kthvalue if out is None else return_types.kthvalue_out)(pair)
    if out is not None:
        aliases["out"] = out
    return torch.kthvalue(input, k, dim, keepdim, **aliases)

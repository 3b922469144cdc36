"""The calls into the library, on dense CPU tensors, and the tests of what they take.

Whatever fails a test is left to PyTorch, so errors and empty results are PyTorch's own.
A size may be unknown while compiling, as in x[mask]; the operators test it when they run.
The forward kernels make these tests too, in C, and return NotImplemented for a failure.
"""

from typing import Any

import torch
from torch import Tensor, empty, get_num_threads
from torch.compiler import is_dynamo_compiling

from midspan import _core
from midspan.torch._compat import tensor_maker, untraced

MEDIAN = None  # in place of k

_CPU = torch.device("cpu")
_MAX_RANK = 64

# The values of midspan_dtype. PyTorch has no median of the wider unsigned types.
_FLOAT_TYPES = {torch.float16: 1, torch.bfloat16: 2, torch.float32: 3, torch.float64: 4}
_TYPES = _FLOAT_TYPES | {
    torch.int8: 5,
    torch.int16: 6,
    torch.int32: 7,
    torch.int64: 8,
    torch.uint8: 9,
}
_core._use_tensor_types(
    _TYPES, torch.int64, getattr(Tensor, "__dlpack_c_exchange_api__", None), tensor_maker(_TYPES)
)


def takes_pdist(x: Tensor, p: float) -> bool:
    return x.dtype in _FLOAT_TYPES and x.ndim == 2 and p >= 0


def takes_pdist_backward(grad: Tensor, x: Tensor, p: float) -> bool:
    return takes_pdist(x, p) and grad.dtype == x.dtype and grad.shape == (pair_count(x),)


def takes_median(x: Tensor) -> bool:
    return x.dtype in _TYPES and x.ndim <= _MAX_RANK and (is_dynamo_compiling() or x.numel() > 0)


def takes_select(x: Tensor, dim: int) -> bool:
    rank: int = x.ndim or 1
    return -rank <= dim < rank and takes_median(x)


def takes_kthvalue(x: Tensor, k: int, dim: int) -> bool:
    return takes_select(x, dim) and (
        is_dynamo_compiling() or 1 <= k <= (x.shape[dim] if x.ndim else 1)
    )


def pair_count(x: Tensor) -> int:
    rows: int = x.shape[0]
    return rows * (rows - 1) // 2


def usable(distances: Tensor | None, grad: Tensor) -> Tensor | None:
    fits = distances is not None and (distances.shape, distances.dtype) == (grad.shape, grad.dtype)
    return distances if fits else None


def reduced_shape(x: Tensor, dim: int, keepdim: bool) -> list[int]:
    shape = list(x.shape)
    if shape and keepdim:
        shape[dim] = 1
    elif shape:
        del shape[dim]
    return shape


@untraced
def pdist(x: Tensor, p: float) -> Tensor:
    return _core._strided_pdist(x, p, get_num_threads())


@untraced
def pdist_backward(grad: Tensor, x: Tensor, p: float, distances: Tensor | None = None) -> Tensor:
    out = empty(*x.shape, dtype=x.dtype, device=_CPU)
    known = usable(distances, grad)
    _core._strided_pdist_backward(x, p, grad, known, out, get_num_threads())
    return out


@untraced
def median(x: Tensor, skip_nan: bool) -> Tensor:
    return _core._strided_median(x, skip_nan, get_num_threads())


@untraced
def select(x: Tensor, k: int | None, dim: int, keepdim: bool, skip_nan: bool) -> Any:
    return _core._strided_select(x, k, dim, keepdim, skip_nan, get_num_threads())


def select_into(
    x: Tensor,
    k: int | None,
    dim: int,
    keepdim: bool,
    skip_nan: bool,
    values: Tensor,
    indices: Tensor,
) -> bool:
    """False, with nothing written, for outputs that PyTorch may warn about or refuse."""
    if values.dtype != x.dtype or indices.dtype != torch.int64:
        return False
    shape = tuple(reduced_shape(x, dim, keepdim))
    misshapen = [out for out in (values, indices) if out.shape != shape]
    if any(out.numel() for out in misshapen):
        return False
    for out in misshapen:
        out.resize_(shape)
    done = _core._strided_select_into(x, k or 0, dim, skip_nan, values, indices, get_num_threads())
    return done is not NotImplemented  # The tensors may overlap.

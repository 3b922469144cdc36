"""The calls into the library, on dense CPU tensors, and the tests of what they take.

Whatever fails a test is left to PyTorch, so errors and empty results are PyTorch's own.
A size may be unknown while compiling, as in x[mask]; the operators test it when they run.
"""

import torch
from torch import Tensor, empty, get_num_threads
from torch.compiler import is_dynamo_compiling

from midspan import _core
from midspan.torch._compat import untraced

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


def _view(x: Tensor) -> "_core._View":
    return x.data_ptr(), _TYPES[x.dtype], x.shape, x.stride()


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


def reduced_shape(x: Tensor, dim: int, keepdim: bool) -> list[int]:
    shape = list(x.shape)
    if shape and keepdim:
        shape[dim] = 1
    elif shape:
        del shape[dim]
    return shape


@untraced
def pdist(x: Tensor, p: float) -> Tensor:
    out = empty(pair_count(x), dtype=x.dtype, device=_CPU)
    _core._strided_pdist(_view(x), p, _view(out), get_num_threads())
    return out


@untraced
def pdist_backward(grad: Tensor, x: Tensor, p: float, distances: Tensor | None = None) -> Tensor:
    out = empty(*x.shape, dtype=x.dtype, device=_CPU)
    given = None
    if distances is not None and (distances.shape, distances.dtype) == (grad.shape, x.dtype):
        given = _view(distances)
    _core._strided_pdist_backward(_view(x), p, _view(grad), _view(out), given, get_num_threads())
    return out


@untraced
def median(x: Tensor, skip_nan: bool) -> Tensor:
    out = empty((), dtype=x.dtype, device=_CPU)
    _core._strided_select(_view(x), 0, skip_nan, _view(out), get_num_threads())
    return out


@untraced
def select(
    x: Tensor, k: int | None, dim: int, keepdim: bool, skip_nan: bool
) -> tuple[Tensor, Tensor]:
    shape = reduced_shape(x, dim, keepdim)
    values = empty(shape, dtype=x.dtype, device=_CPU)
    indices = empty(shape, dtype=torch.int64, device=_CPU)
    threads = get_num_threads()
    _core._strided_select(_view(x), k or 0, skip_nan, _view(values), threads, dim, _view(indices))
    return values, indices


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
    threads = get_num_threads()
    try:
        _core._strided_select(
            _view(x), k or 0, skip_nan, _view(values), threads, dim, _view(indices)
        )
    except ValueError:  # The tensors may overlap.
        return False
    return True

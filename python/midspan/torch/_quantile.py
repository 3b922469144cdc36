"""torch.quantile and torch.nanquantile: their kernels, their gradient and the functions."""

# ruff: noqa: A002  (`input` is PyTorch's name for the first argument)

from typing import Any

import numpy as np
import torch
from torch import Tensor, get_num_threads

from midspan import _core
from midspan.torch._compat import is_ours, untraced
from midspan.torch._functions import _is_direct, _is_integer, _is_writable, _respell
from midspan.torch._kernels import reduced_shape, takes_select
from midspan.torch._operators import _register

_METHODS = ("linear", "lower", "higher", "midpoint", "nearest")


def _shape(x: Tensor, q: Tensor, dim: int | None, keepdim: bool) -> list[int]:
    if dim is None:
        return [*q.shape, *([1] * x.ndim if keepdim else [])]
    return [*q.shape, *reduced_shape(x, dim, keepdim)]


@untraced
def _values(
    x: Tensor, q: Tensor, dim: int | None, keepdim: bool, method: str, skip_nan: bool
) -> Tensor:
    out = x.new_empty(size=_shape(x, q, dim, keepdim))
    if x.numel():
        fractions, rows = q.double().contiguous(), out if q.ndim else out[None]
        try:
            _core._strided_quantile(x, fractions, method, skip_nan, dim, rows, get_num_threads())
        except ValueError:
            # PyTorch names a bad q in its own way. Any other error is a signal handler's.
            if ((q >= 0) & (q <= 1)).all():
                raise
        else:
            return out
    stock = torch.nanquantile if skip_nan else torch.quantile
    return stock(x, q, dim, keepdim, interpolation=method)


def _fake_values(
    x: Tensor, q: Tensor, dim: int | None, keepdim: bool, method: str, skip_nan: bool
) -> Tensor:
    return x.new_empty(_shape(x, q, dim, keepdim))


def _empty_places(slices: Tensor, q: Tensor, method: str, skip_nan: bool) -> tuple[Tensor, Tensor]:
    return (
        slices.new_empty((q.numel(), *slices.shape[1:]), dtype=torch.int64),
        slices.new_empty(slices.shape[1:], dtype=torch.int64),
    )


@untraced
def _places(slices: Tensor, q: Tensor, method: str, skip_nan: bool) -> tuple[Tensor, Tensor]:
    """Along the first axis: where a stable sort takes each quantile from, and how many count."""
    indices, counts = _empty_places(slices, q, method, skip_nan)
    values, fractions = slices.new_empty(indices.shape), q.double().contiguous()
    arguments = slices, fractions, method, skip_nan, 0, values
    _core._strided_quantile(*arguments, get_num_threads(), indices, counts)
    return indices, counts


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, q, ctx.dim, _, ctx.method, ctx.skip_nan = inputs
    ctx.save_for_backward(x, q)


def _gradient(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    x, q = ctx.saved_tensors
    if q.numel() == 0:
        return torch.zeros_like(x), torch.zeros_like(q), None, None, None, None
    whole = ctx.dim is None or x.ndim == 0
    slices = x.reshape(-1) if whole else x.movedim(ctx.dim, 0)
    grad = grad.reshape(q.numel(), *slices.shape[1:])

    def places(method: str) -> Any:
        return _places_operator(slices.detach(), q.detach(), method, ctx.skip_nan)

    to_x, to_q = grad.new_zeros(slices.shape), torch.zeros_like(q)
    if ctx.method in ("linear", "midpoint"):
        (lower, counts), (higher, _) = places("lower"), places("higher")
        share: Any = 0.5
        if ctx.method == "linear":
            steps = (counts - 1).clamp(min=0)
            positions = q.double().reshape(-1, *[1] * counts.ndim) * steps
            share = positions.frac().to(grad.dtype)
        if ctx.method == "linear" and ctx.needs_input_grad[1]:
            gaps = slices.gather(0, higher) - slices.gather(0, lower)
            # A result that is NaN, or lies between equal infinities, does not move with q.
            slopes = grad * gaps.masked_fill(gaps.isnan(), 0) * steps
            to_q = slopes.unsqueeze(-1).flatten(1).sum(1).reshape(q.shape)
        to_x = to_x.scatter_add(0, lower, grad * (1 - share)).scatter_add(0, higher, grad * share)
    else:
        to_x = to_x.scatter_add(0, places(ctx.method)[0], grad)
    to_x = to_x.reshape(x.shape) if whole else to_x.movedim(0, ctx.dim)
    return to_x, to_q, None, None, None, None


_values_operator = _register(
    "quantile(Tensor x, Tensor q, int? dim, bool keepdim, str method, bool skip_nan) -> Tensor",
    _values,
    _fake_values,
    _gradient,
    _save,
)
_places_operator = _register(
    "quantile_places(Tensor slices, Tensor q, str method, bool skip_nan) -> (Tensor, Tensor)",
    _places,
    _empty_places,
    lambda ctx, *grads: (None,) * 4,
    None,
)


def _fractions(x: Tensor, q: Any) -> Tensor | None:
    """q as a tensor, if midspan takes it. PyTorch rounds a number to x's type too."""
    # PyTorch 2.6 cannot compile a union of types.
    if isinstance(q, (float, np.floating)) or _is_integer(q):
        return x.new_full((), q) if 0 <= q <= 1 else None
    return q if is_ours(q) and q.dtype == x.dtype and q.ndim <= 1 else None


def _quantile(
    x: Tensor,
    q: Any,
    dim: Any,
    keepdim: Any,
    method: str,
    out: Tensor | None,
    aliases: dict[str, Any],
    skip_nan: bool,
) -> Tensor:
    if aliases:
        dim, keepdim = _respell(dim, keepdim, aliases)
    if (
        not aliases
        and (dim is None or _is_integer(dim))
        and type(keepdim) is bool
        and method in _METHODS
        and is_ours(x)
        and x.dtype in (torch.float32, torch.float64)
        and takes_select(x, dim or 0)
        and (fractions := _fractions(x, q)) is not None
    ):
        is_direct = _is_direct(x) and _is_direct(fractions)
        arguments = x, fractions, dim, keepdim, method, skip_nan
        if out is None:
            return (_values if is_direct else _values_operator)(*arguments)
        if is_direct and _is_writable(out) and out.dtype == x.dtype:
            shape = _shape(x, fractions, dim, keepdim)
            if list(out.shape) == shape or out.numel() == 0:
                values = _values(*arguments)
                return out.resize_(shape).copy_(values)
    if out is not None:
        aliases["out"] = out
    stock = torch.nanquantile if skip_nan else torch.quantile
    return stock(x, q, dim, keepdim, interpolation=method, **aliases)


def quantile(
    input: Tensor,
    q: Tensor | float,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Tensor | None = None,
    **aliases: Any,
) -> Tensor:
    """torch.quantile, by selection and for any number of elements."""
    return _quantile(input, q, dim, keepdim, interpolation, out, aliases, False)


def nanquantile(
    input: Tensor,
    q: Tensor | float,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Tensor | None = None,
    **aliases: Any,
) -> Tensor:
    """torch.nanquantile: as quantile(), with NaNs left out."""
    return _quantile(input, q, dim, keepdim, interpolation, out, aliases, True)

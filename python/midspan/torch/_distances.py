"""cdist and pdist_median: the operators, their gradients and the public functions."""

# ruff: noqa: A002  (`input` is PyTorch's name for the first argument)

from typing import Any, NoReturn

import torch
from torch import Tensor, is_grad_enabled

from midspan.torch import _compat, _kernels
from midspan.torch import _distance_kernels as _distance
from midspan.torch._compat import is_ours, is_plain_backward
from midspan.torch._functions import _HALF_TYPES, _is_real, pdist
from midspan.torch._operators import _define, _register

_COMPUTE_MODES = (
    "use_mm_for_euclid_dist_if_necessary",
    "use_mm_for_euclid_dist",
    "donot_use_mm_for_euclid_dist",
)


def _fake_cdist(x1: Tensor, x2: Tensor, p: float) -> Tensor:
    return x1.new_empty(_distance.cdist_shape(x1, x2))


def _save_cdist(ctx: Any, inputs: tuple[Tensor, Tensor, float], output: Tensor) -> None:
    x1, x2, ctx.p = inputs
    is_of_use = ctx.p == 2 and output.dtype not in _HALF_TYPES
    ctx.save_for_backward(x1, x2, output if is_of_use else None)


def _cdist_gradient(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    x1, x2, distances = ctx.saved_tensors
    for_x1, for_x2 = ctx.needs_input_grad[:2]
    known = None if distances is None else distances.detach()
    is_plain = is_plain_backward(grad, *(x for x in (x1, x2, known) if x is not None))
    backward = _distance.cdist_backward if is_plain else _cdist_backward
    first, second = backward(grad, x1, x2, ctx.p, known, for_x1, for_x2)
    # Autograd sums over the axes along which an input was broadcast.
    return first if for_x1 else None, second if for_x2 else None, None


def _fake_cdist_backward(
    grad: Tensor,
    x1: Tensor,
    x2: Tensor,
    p: float,
    distances: Tensor | None,
    for_x1: bool,
    for_x2: bool,
) -> tuple[Tensor, Tensor]:
    return _distance.empty_gradient(grad, x1, for_x1), _distance.empty_gradient(grad, x2, for_x2)


def _save_cdist_backward(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    grad, x1, x2, ctx.p, _, ctx.for_x1, ctx.for_x2 = inputs
    ctx.save_for_backward(grad, x1, x2)


def _cdist_backward_gradient(ctx: Any, outer1: Tensor, outer2: Tensor) -> tuple[Any, ...]:
    """Borrows PyTorch's second derivative, by differentiating its own backward operator."""
    saved = ctx.saved_tensors
    if any(tensor.numel() == 0 for tensor in saved):
        return *map(torch.zeros_like, saved), None, None, None, None
    wide = torch.promote_types(saved[0].dtype, torch.float32)
    create_graph = is_grad_enabled()
    with torch.enable_grad():
        # Copies, so that autograd takes partial derivatives even if they depend on each other.
        grad, x1, x2 = (tensor.to(wide, copy=True).requires_grad_() for tensor in saved)
        distances = torch.ops.midspan.cdist(x1, x2, ctx.p)
        sides = [(outer1, grad, x1, x2, distances)] if ctx.for_x1 else []
        sides += [(outer2, grad.mT, x2, x1, distances.mT)] if ctx.for_x2 else []
        firsts = [
            _compat.cdist_backward(weights.contiguous(), own, other, ctx.p, found.contiguous())
            for _, weights, own, other, found in sides
        ]
    outers = [side[0].to(wide) for side in sides]
    seconds = torch.autograd.grad(
        firsts, (grad, x1, x2), outers, create_graph=create_graph, allow_unused=True
    )
    return *seconds, None, None, None, None


def _fake_pdist_median(x: Tensor, p: float) -> Tensor:
    return x.new_empty(())


def _save_pdist_median(ctx: Any, inputs: tuple[Tensor, float], output: Tensor) -> None:
    x, ctx.p = inputs
    ctx.save_for_backward(x, output)


def _pdist_median_gradient(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
    x, median = ctx.saved_tensors
    return _pdist_median_backward(grad, x, ctx.p, median), None


def _fake_pdist_median_backward(grad: Tensor, x: Tensor, p: float, median: Tensor) -> Tensor:
    return x.new_empty(x.shape)


def _refuse_second_derivative(ctx: Any, outer: Tensor) -> NoReturn:
    raise NotImplementedError(
        "midspan.torch.pdist_median has no second derivative; use median(pdist(input, p))"
    )


cdist_operator = _define(
    "cdist(Tensor x1, Tensor x2, float p) -> Tensor",
    _distance.cdist,
    _distance.cdist,
    _fake_cdist,
    _cdist_gradient,
    _save_cdist,
    two_inputs=True,
)
_cdist_backward = _register(
    "cdist_backward(Tensor grad, Tensor x1, Tensor x2, float p, Tensor? distances, "
    "bool for_x1, bool for_x2) -> (Tensor, Tensor)",
    _distance.cdist_backward,
    _fake_cdist_backward,
    _cdist_backward_gradient,
    _save_cdist_backward,
)
_pdist_median = _define(
    "pdist_median(Tensor x, float p) -> Tensor",
    _distance.pdist_median,
    _distance.pdist_median,
    _fake_pdist_median,
    _pdist_median_gradient,
    _save_pdist_median,
)
_pdist_median_backward = _register(
    "pdist_median_backward(Tensor grad, Tensor x, float p, Tensor median) -> Tensor",
    _distance.pdist_median_backward,
    _fake_pdist_median_backward,
    _refuse_second_derivative,
    None,
)


def _is_half(x: object) -> bool:
    return isinstance(x, Tensor) and x.is_cpu and x.dtype in _HALF_TYPES


def cdist(
    x1: Tensor,
    x2: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """torch.cdist: the p-norm distance from each row of x1 to each of x2, exact in every mode."""
    if compute_mode not in _COMPUTE_MODES:
        return torch.cdist(x1, x2, p, compute_mode)
    if torch.is_autocast_enabled("cpu"):
        x1, x2 = x1.float() if _is_half(x1) else x1, x2.float() if _is_half(x2) else x2
    if _is_real(p) and is_ours(x1, x2) and _distance.takes_cdist(x1, x2, p):
        return cdist_operator(x1, x2, float(p))
    if _is_half(x1) and _is_half(x2) and x1.dtype == x2.dtype:
        return torch.cdist(x1.float(), x2.float(), p, _COMPUTE_MODES[2]).to(x1.dtype)
    return torch.cdist(x1, x2, p, _COMPUTE_MODES[2])


def pdist_median(input: Tensor, p: float = 2) -> Tensor:
    """torch.pdist(input, p).median(), with its gradient, but the distances are never stored."""
    if _is_real(p) and is_ours(input) and _kernels.takes_pdist(input, p):
        return _pdist_median(input, float(p))
    return pdist(input, p).median()

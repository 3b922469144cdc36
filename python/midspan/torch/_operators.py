"""The kernels as PyTorch operators, which autograd and torch.compile can see."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, is_grad_enabled

from midspan.torch import _compat, _kernels
from midspan.torch._compat import is_plain_backward, needs_dispatcher, untraced

_library = torch.library.Library("midspan", "DEF")


def needs_gradient(x: Tensor) -> bool:
    return bool(x.requires_grad and is_grad_enabled())


def _register(schema: str, kernel: Any, fake: Any, gradient: Any, save: Any) -> Any:
    name = _library.define(schema, tags=[torch.Tag.pt2_compliant_tag])
    operator = getattr(torch.ops.midspan, name).default
    _library.impl(name, kernel, "CPU")
    torch.library.register_fake(operator, fake, lib=_library)
    torch.library.register_autograd(operator, gradient, setup_context=save, lib=_library)
    return operator


def _define(
    schema: str,
    kernel: Any,
    checked: Any,
    fake: Any,
    gradient: Any,
    save: Any,
    two_inputs: bool = False,
) -> Callable[..., Any]:
    """Registers an operator, and returns a function that calls it by the cheapest sound route.

    The dispatcher costs several times as much as a small call. Its kernel is `checked`, which
    tests the sizes that a compiled caller has not.
    """
    operator = _register(schema, checked, fake, gradient, save)

    def forward(ctx: Any, *inputs: Any) -> Any:
        output = kernel(*inputs)
        save(ctx, inputs, output)
        return output

    methods = {"forward": staticmethod(forward), "backward": staticmethod(gradient)}
    differentiable: Any = type(
        f"Midspan{kernel.__name__.title()}", (torch.autograd.Function,), methods
    )

    def call(x: Tensor, *arguments: Any) -> Any:
        if needs_dispatcher(x):
            return operator(x, *arguments)
        return (differentiable.apply if needs_gradient(x) else kernel)(x, *arguments)

    def call_on_two(x: Tensor, y: Tensor, p: float) -> Any:
        if needs_dispatcher(x, y):
            return operator(x, y, p)
        is_differentiated = (x.requires_grad or y.requires_grad) and is_grad_enabled()
        return (differentiable.apply if is_differentiated else kernel)(x, y, p)

    return call_on_two if two_inputs else call


def _fake_pdist(x: Tensor, p: float) -> Tensor:
    return x.new_empty(_kernels.pair_count(x))


def _save_pdist(ctx: Any, inputs: tuple[Tensor, float], output: Tensor) -> None:
    x, ctx.p = inputs
    ctx.save_for_backward(x)


def _pdist_gradient(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
    (x,) = ctx.saved_tensors
    backward = _kernels.pdist_backward if is_plain_backward(grad, x) else _pdist_backward
    return backward(grad, x, ctx.p), None


def _fake_pdist_backward(grad: Tensor, x: Tensor, p: float) -> Tensor:
    return x.new_empty(x.shape)


def _save_pdist_backward(ctx: Any, inputs: tuple[Tensor, Tensor, float], output: Tensor) -> None:
    grad, x, ctx.p = inputs
    ctx.save_for_backward(grad, x)


def _pdist_backward_gradient(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
    """Borrows PyTorch's second derivative, by differentiating its own backward operator."""
    grad, x = ctx.saved_tensors
    if grad.numel() == 0 or x.numel() == 0:  # PyTorch's backward can crash on these.
        return torch.zeros_like(grad), torch.zeros_like(x), None
    wide = torch.promote_types(x.dtype, torch.float32)
    create_graph = is_grad_enabled()
    with torch.enable_grad():
        # Copies, so that autograd takes partial derivatives even if grad depends on x.
        grad, x = (
            tensor.to(wide, memory_format=torch.contiguous_format, copy=True).requires_grad_()
            for tensor in (grad, x)
        )
        distances = torch.ops.midspan.pdist(x, ctx.p)
        first = _compat.pdist_backward(grad, x, ctx.p, distances)
    seconds = torch.autograd.grad(
        first, (grad, x), outer.to(wide), create_graph=create_graph, allow_unused=True
    )
    return *seconds, None


@untraced
def _median(x: Tensor, skip_nan: bool) -> Tensor:
    if (found := _kernels.median(x, skip_nan)) is not NotImplemented:
        return found
    return (torch.nanmedian if skip_nan else torch.median)(x)


def _fake_median(x: Tensor, skip_nan: bool) -> Tensor:
    return x.new_empty(())


def _save_median(ctx: Any, inputs: tuple[Tensor, bool], output: Tensor) -> None:
    ctx.save_for_backward(inputs[0], output)


def _median_gradient(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
    x, value = ctx.saved_tensors
    equal = (x == value) | (x.isnan() & value.isnan())
    return torch.where(equal, grad / equal.sum(), 0), None


@untraced
def _select(x: Tensor, k: int | None, dim: int, keepdim: bool, skip_nan: bool) -> Any:
    if (found := _kernels.select(x, k, dim, keepdim, skip_nan)) is not NotImplemented:
        return found
    if k is None:
        return (torch.nanmedian if skip_nan else torch.median)(x, dim, keepdim)
    return torch.kthvalue(x, k, dim, keepdim)


def _fake_select(
    x: Tensor, k: int | None, dim: int, keepdim: bool, skip_nan: bool
) -> tuple[Tensor, Tensor]:
    shape = _kernels.reduced_shape(x, dim, keepdim)
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


def _save_select(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    x, _, ctx.dim, ctx.keepdim, _ = inputs
    ctx.shape = x.shape
    ctx.save_for_backward(output[1])


def _select_gradient(ctx: Any, grad: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
    (indices,) = ctx.saved_tensors
    scatter = torch.ops.aten.value_selecting_reduction_backward
    return scatter(grad, ctx.dim, indices, ctx.shape, ctx.keepdim), None, None, None, None


pdist = _define(
    "pdist(Tensor x, float p) -> Tensor",
    _kernels.pdist,
    _kernels.pdist,
    _fake_pdist,
    _pdist_gradient,
    _save_pdist,
)
_pdist_backward = _register(
    "pdist_backward(Tensor grad, Tensor x, float p) -> Tensor",
    _kernels.pdist_backward,
    _fake_pdist_backward,
    _pdist_backward_gradient,
    _save_pdist_backward,
)
median = _define(
    "median(Tensor x, bool skip_nan) -> Tensor",
    _kernels.median,
    _median,
    _fake_median,
    _median_gradient,
    _save_median,
)
select = _define(
    "select(Tensor x, SymInt? k, int dim, bool keepdim, bool skip_nan) -> (Tensor, Tensor)",
    _kernels.select,
    _select,
    _fake_select,
    _select_gradient,
    _save_select,
)

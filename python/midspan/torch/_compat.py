"""Every private name of PyTorch's that midspan uses, and what differs between its versions."""

import ctypes
import struct
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor, strided

if torch.__version__ < (2, 6):
    raise ImportError(f"midspan.torch needs PyTorch 2.6 or later, not {torch.__version__}")

from torch._C import (
    _are_functorch_transforms_active,
    _has_storage,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._C._dynamo import eval_frame
from torch.autograd import forward_ad
from torch.compiler import is_compiling, is_dynamo_compiling

_Function = TypeVar("_Function", bound=Callable[..., Any])

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_CPU_KEYS = torch.DispatchKeySet(torch.DispatchKey.CPU)
_PLAIN_KEYS: int = _CPU_KEYS.add(torch.DispatchKey.AutogradCPU).raw_repr()

pdist_backward = torch.ops.aten._pdist_backward
cdist_backward = torch.ops.aten._cdist_backward


def tensor_maker(dtypes: Iterable[torch.dtype]) -> bytes:
    """The extension's struct of that name, from PyTorch's stable C interface. Empty before 2.14."""
    if torch.__version__ < (2, 14):
        return b""
    functions = "aoti_torch_empty_strided torch_tensor_to_pyobject aoti_torch_delete_tensor_object"
    constants = ["device_type_cpu", *(str(each).replace("torch.", "dtype_") for each in dtypes)]
    try:
        library = ctypes.CDLL(torch._C.__file__)
        addresses = [
            ctypes.cast(library[name], ctypes.c_void_p).value for name in functions.split()
        ]
        codes = [library[f"aoti_torch_{name}"]() for name in constants]
    except (AttributeError, OSError):
        return b""
    return struct.pack(f"3P{len(codes)}i", *addresses, *codes)


def cdist_without_products(x1: Tensor, x2: Tensor, p: float) -> Tensor:
    """PyTorch's operator for the mode that has no matrix product, in its gradient either."""
    return torch.ops.aten._cdist_forward(x1, x2, p, 2)


def stock_cdist(x1: Tensor, x2: Tensor, p: float, compute_mode: int | None) -> Any:
    """The kernel that aten::cdist has for every device, which chooses the mode."""
    return torch.ops.aten.cdist.default.decompose(x1, x2, p, compute_mode)


def untraced(function: _Function) -> _Function:
    """Hides a kernel from torch.compile, which meets it in code that has fallen back to eager.

    torch.compiler.disable would import the whole compiler, and add to every call.
    """
    if hasattr(eval_frame, "set_code_exec_strategy"):
        skip = eval_frame._FrameAction.SKIP
        strategy = eval_frame._FrameExecStrategy(skip, skip)
        eval_frame.set_code_exec_strategy(function.__code__, strategy)
    else:
        eval_frame.skip_code(function.__code__)
    return function


def is_ours(*tensors: Any) -> bool:
    """False where only PyTorch's own operators have the rules that the call needs: for another
    kind of tensor, or under forward-mode AD, a torch.func transform or torch.jit.trace."""
    for x in tensors:
        if not (type(x) in _PLAIN_TYPES and x.is_cpu and x.layout is strided and not x.is_nested):
            return False
    return not (
        forward_ad._current_level >= 0
        or _are_functorch_transforms_active()
        or (not is_dynamo_compiling() and _is_tracing())
    )


def needs_dispatcher(*tensors: Tensor) -> bool:
    """Whether something watches the call, or a tensor's memory does not hold its values."""
    if is_compiling() or _len_torch_dispatch_stack() or _is_torch_function_mode_enabled():
        return True
    for x in tensors:  # noqa: SIM110  (a generator costs more than the tests)
        if x.is_neg() or x._is_zerotensor():
            return True
    return False


def is_plain_dispatch(keys: torch.DispatchKeySet) -> bool:
    """Whether a kernel at autograd's level may skip the dispatcher. Any other kind of tensor, mode
    or transform would have added a key."""
    bits: int = keys.raw_repr()
    return bits == _PLAIN_KEYS and forward_ad._current_level < 0


def is_plain_backward(*tensors: Tensor) -> bool:
    """Whether a backward may skip the dispatcher. An incoming gradient can be any kind of tensor,
    such as a batch with no storage, and so can one that a hook has saved."""
    return (
        not torch.is_grad_enabled()
        and is_ours(*tensors)
        and not needs_dispatcher(*tensors)
        and all(map(_has_storage, tensors))
    )


def stock_kernel(name: str) -> Callable[..., Any]:
    """The CPU kernel that an operator has now, which stays callable once it is replaced."""
    if not hasattr(torch.library, "get_kernel"):
        raise RuntimeError(
            f"midspan.torch.install() needs PyTorch 2.9 or later, not {torch.__version__}; "
            "call the functions of midspan.torch in place of PyTorch's"
        )
    return partial(torch.library.get_kernel(f"aten::{name}", "CPU").call_boxed, _CPU_KEYS)


def forget_cdists_kernel() -> None:
    """The compiler's dispatcher remembers which kernel it found, past any new registration."""
    torch.ops.aten.cdist.default._dispatch_cache.clear()


def unregister(library: torch.library.Library) -> None:
    library._destroy()
    forget_cdists_kernel()

"""What the PyTorch tests share. The oracle is PyTorch itself, with nothing installed."""

from contextlib import contextmanager

import pytest
import torch

import midspan.torch
from midspan import _core

FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
NAN = float("nan")
INF = float("inf")


@contextmanager
def installed():
    midspan.torch.install()
    try:
        yield torch
    finally:
        midspan.torch.uninstall()


@contextmanager
def imported():
    yield midspan.torch


# Each way is a context that gives the module whose functions to call.
both_ways = pytest.mark.parametrize("way", [imported, installed])


@contextmanager
def library_calls():
    """The arguments of each call that the library completes."""
    calls = []

    def recorded(function):
        def call(*arguments):
            result = function(*arguments)
            if result is not NotImplemented:
                calls.append(arguments)
            return result

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in dir(_core) if name.startswith("_strided_")]:
            patch.setattr(_core, name, recorded(getattr(_core, name)))
        yield calls


def randn(*shape, dtype=torch.float32, grad=False):
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    return x.to(dtype).requires_grad_(grad)


def assert_same(actual, expected):
    assert type(actual) is type(expected)
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True, check_stride=True)


def gradient(function, x):
    """Of a weighted sum of the values, so that each has its own share."""
    x = x.detach().requires_grad_()
    result = function(x)
    values = result[0] if isinstance(result, tuple) else result
    return torch.autograd.grad(values, x, randn(*values.shape, dtype=values.dtype))[0]

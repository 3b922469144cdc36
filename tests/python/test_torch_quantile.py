"""midspan.torch.quantile and nanquantile, against PyTorch's own."""

import pytest
import torch
from torch.testing import assert_close

import midspan.torch
from torch_support import INF, NAN, gradient, randn

METHODS = ["linear", "lower", "higher", "midpoint", "nearest"]
both = pytest.mark.parametrize("name", ["quantile", "nanquantile"])


@both
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_values_and_gradients(name, method, dtype):
    ours, stock = getattr(midspan.torch, name), getattr(torch, name)
    x = randn(11, 4, 6, dtype=dtype).permute(2, 1, 0)
    x[0, 1, 2] = NAN
    for q in 0.7, 1, torch.tensor(0.5, dtype=dtype), torch.tensor([0.9, 0, 0.3], dtype=dtype):
        for dim in None, 0, -1:
            for keepdim in False, True:

                def call(function, q=q, dim=dim, keepdim=keepdim):
                    return lambda x: function(x, q, dim, keepdim, interpolation=method)

                assert_close(call(ours)(x), call(stock)(x), equal_nan=True)
                assert_close(gradient(call(ours), x), gradient(call(stock), x), atol=1e-5, rtol=0)


def test_ties_take_the_gradient_in_the_order_of_a_stable_sort():
    x = torch.tensor([2.0, 1, 2, 2, 2], requires_grad=True)
    midspan.torch.quantile(x, 2.25 / 4).backward()
    assert x.grad.tolist() == [0, 0, 0.75, 0.25, 0]


@both
def test_derivatives_of_both_inputs(name):
    x = randn(5, 7, dtype=torch.float64, grad=True)
    for q in 0.3, [0.6, 0.1]:
        q = torch.tensor(q, dtype=torch.float64, requires_grad=True)
        for dim in None, 1:
            arguments = getattr(midspan.torch, name), (x, q, dim)
            assert torch.autograd.gradcheck(*arguments)
            assert torch.autograd.gradgradcheck(*arguments)


@both
def test_a_slice_with_no_result_adds_nothing_to_the_gradient_of_q(name):
    x = torch.tensor([[NAN, NAN, NAN], [1, 2, 5], [INF, INF, INF]])
    q = torch.tensor([0.25, 0.75], requires_grad=True)
    getattr(midspan.torch, name)(x, q, 1).sum().backward()
    assert q.grad.tolist() == [2, 6]


def test_odd_shapes_and_values():
    for x, q in (
        (torch.tensor(2.0), 0.5),
        (randn(3), torch.tensor([])),
        (torch.full((2,), NAN), 0.5),
    ):
        expected = torch.nanquantile(x, q, 0, True)
        assert_close(
            midspan.torch.nanquantile(x, q, axis=0, keepdims=True), expected, equal_nan=True
        )
        total = gradient(lambda x, q=q: midspan.torch.nanquantile(x, q, 0), x).sum()
        assert_close(total, randn(*expected.shape).sum())
    assert midspan.torch.quantile(torch.tensor([1, INF, INF]), 0.75) == INF


def test_past_two_to_the_24_elements():
    size = 2**24 + 4
    x = torch.arange(size, dtype=torch.float64).flip(0).requires_grad_()
    value = midspan.torch.quantile(x, 0.75)
    value.backward()
    assert value == 0.75 * (size - 1)
    assert x.grad[size // 4 - 1 : size // 4 + 1].tolist() == [0.25, 0.75]
    assert x.grad.count_nonzero() == 2


def test_out():
    x = torch.tensor([[1, INF, INF]])
    for out in torch.empty(0), torch.empty(1):
        assert midspan.torch.quantile(x, 0.75, 1, out=out) is out
        assert out.tolist() == [INF]


@both
@pytest.mark.parametrize(
    ("x", "q", "options"),
    [
        (randn(3), 50, {}),
        (randn(3), torch.tensor([0.5, 2]), {}),
        (randn(3), torch.ones(1, 1), {}),
        (randn(3), torch.ones(1, dtype=torch.float64), {}),
        (randn(3), [0.5], {}),
        (randn(0), 0.5, {}),
        (torch.arange(3), 0.5, {}),
        (randn(3), 0.5, {"dim": 1}),
        (randn(3), 0.5, {"interpolation": "hazen"}),
        (randn(3), 0.5, {"out": torch.empty((), dtype=torch.float64)}),
    ],
)
def test_errors_are_pytorchs(name, x, q, options):
    with pytest.raises((RuntimeError, TypeError, IndexError)) as expected:
        getattr(torch, name)(x, q, **options)
    with pytest.raises(expected.type) as actual:
        getattr(midspan.torch, name)(x, q, **options)
    assert str(actual.value).split("(")[0] == str(expected.value).split("(")[0]
    assert expected.type is TypeError or str(actual.value) == str(expected.value)


def test_compiled_and_transformed():
    def spread(x, api=midspan.torch):
        return api.quantile(x, torch.tensor([0.25, 0.75]), 1).diff(dim=0) + api.nanquantile(x, 0.5)

    compiled = torch.compile(spread, backend="aot_eager", fullgraph=True, dynamic=True)
    for x in randn(4, 9), randn(5, 12):
        assert_close(compiled(x), spread(x, torch))
        assert_close(gradient(compiled, x), gradient(lambda x: spread(x, torch), x))
    assert_close(
        torch.func.grad(lambda x: spread(x).sum())(x),
        torch.func.grad(lambda x: spread(x, torch).sum())(x),
    )

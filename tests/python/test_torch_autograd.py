"""Gradients, and the transforms that are built on them."""

import pytest
import torch
from torch.autograd import forward_ad, gradcheck, gradgradcheck

import midspan.torch
from torch_support import (
    FLOATS,
    INF,
    NAN,
    assert_same,
    both_ways,
    gradient,
    installed,
    library_calls,
    randn,
)

NORMS = [0, 0.5, 1, 1.5, 2, 3, INF]
SELECTIONS = {
    "median": lambda api, x: api.median(x),
    "nanmedian": lambda api, x: api.nanmedian(x),
    "median-dim": lambda api, x: api.median(x, 0).values,
    "nanmedian-keepdim": lambda api, x: api.nanmedian(x, -1, True).values,
    "kthvalue": lambda api, x: api.kthvalue(x, 1).values,
}
selections = pytest.mark.parametrize("select", SELECTIONS.values(), ids=SELECTIONS)

# PyTorch's own set-up of forward mode calls torch.jit.script.
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script` is")


@both_ways
@pytest.mark.parametrize("p", NORMS)
def test_pdist_gradcheck(way, p):
    x = randn(5, 3, dtype=torch.float64, grad=True)
    with way() as api:
        assert gradcheck(lambda x: api.pdist(x, p), x, check_batched_grad=True)
        assert gradgradcheck(lambda x: api.pdist(x.T, p) ** 2, x)


@both_ways
@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_pdist_gradient_with_equal_rows_and_tied_columns(way, p, dtype):
    x = randn(7, 19).round().to(dtype).T
    x[3] = x[11]
    weights = randn(171, dtype=dtype).abs()
    exact = x.double().requires_grad_()
    torch.pdist(exact, p).backward(weights.double())
    with way() as api, library_calls() as calls:
        api.pdist(x.requires_grad_(), p).backward(weights)
    assert len(calls) == 2
    bound = {torch.float64: 1e-12, torch.float32: 1e-5}.get(dtype, torch.finfo(dtype).eps)
    assert (x.grad - exact.grad).abs().max() <= bound * exact.grad.abs().max()


@both_ways
@pytest.mark.parametrize(
    ("difference", "p", "expected"), [([20, 10], 33, [1, 0]), ([3e20, 4e20], 2, [0.6, 0.8])]
)
def test_gradients_that_pytorch_loses(way, difference, p, expected):
    x = torch.tensor([difference, [0.0, 0]], requires_grad=True)
    with way() as api:
        api.pdist(x, p).sum().backward()
    assert x.grad[0].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
@pytest.mark.parametrize("name", ["pdist", "cdist"])
def test_the_gradient_of_rows_so_long_that_their_distances_need_float64(name, dtype):
    def slopes(api, x):
        x.requires_grad_()
        found = api.pdist(x, 0.51) if name == "pdist" else api.cdist(x[:5], x[5:], 0.51)
        return torch.autograd.grad(found.sum(), x)[0]

    # Each row is constant, so each column of each pair has the same slope, but for its sign.
    levels, columns = torch.arange(12, dtype=dtype)[:, None], 70_000
    expected = slopes(torch, levels.double()) * columns ** (1 / 0.51 - 1)
    actual = slopes(midspan.torch, levels.repeat(1, columns))
    bound = max(torch.finfo(dtype).eps, 2e-5)
    assert (actual - expected).abs().max() <= bound * expected.abs().max()


def test_the_gradient_keeps_its_digits_over_many_partners():
    x, partners, weight = torch.ones(1, 1, requires_grad=True), 30_000_000, torch.tensor(0.3)
    found = midspan.torch.cdist(x, torch.zeros(1, 1).expand(partners, 1), 1)
    found.backward(weight.expand(1, partners))
    assert x.grad.item() == pytest.approx(weight.item() * partners, 1e-5)


@both_ways
@pytest.mark.parametrize("shape", [(0, 5), (1, 5), (3, 0)])
def test_the_gradient_of_no_pairs_or_no_columns(way, shape):
    x = randn(*shape, grad=True)
    with way() as api:
        api.pdist(x).sum().backward()
    assert torch.equal(x.grad, torch.zeros(shape))


@both_ways
@pytest.mark.parametrize("shape", [(0, 5), (1, 5), (3, 0), (6, 3)])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64], ids=str)
def test_a_gradient_penalty(way, shape, dtype):
    def penalty(api, x):
        (slope,) = torch.autograd.grad(api.pdist(x).square().sum(), x, create_graph=True)
        return slope.square().sum()

    # The slope is 2N times the centred rows.
    x = randn(*shape, dtype=dtype)
    expected = 8 * len(x) ** 2 * (x.double() - x.double().mean(0))
    with way() as api:
        (actual,) = torch.autograd.grad(penalty(api, x.requires_grad_()), x)
    assert actual.dtype == dtype
    assert (actual - expected).norm() <= 8 * torch.finfo(dtype).eps * expected.norm()


@both_ways
def test_changing_the_input_before_the_backward_is_caught(way):
    x = randn(4, 3, grad=True).clone()
    with way() as api:
        distances = api.pdist(x)
        x.add_(1)
        with pytest.raises(RuntimeError, match="inplace"):
            distances.sum().backward()


@pytest.mark.parametrize("p", NORMS)
def test_a_graph_may_span_install_and_uninstall(p):
    x = randn(30, 20, grad=True)
    (expected,) = torch.autograd.grad(torch.pdist(x, p).sum(), x)
    before = torch.pdist(x, p).sum()
    with installed():
        during = torch.pdist(x, p).sum()
        (installed_late,) = torch.autograd.grad(before, x)
    (uninstalled_early,) = torch.autograd.grad(during, x)
    for actual in (installed_late, uninstalled_early):
        assert (actual - expected).abs().max() <= 1e-5 * expected.abs().max()


@both_ways
@selections
@pytest.mark.parametrize("shape", [(), (4, 5)])
def test_selection_gradcheck(way, select, shape):
    x = randn(*shape, dtype=torch.float64, grad=True)
    with way() as api:
        assert gradcheck(
            lambda x: select(api, x), x, check_forward_ad=True, check_batched_grad=True
        )
        assert gradgradcheck(lambda x: select(api, x) ** 2, x, check_fwd_over_rev=True)


@both_ways
@selections
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("last", [2, NAN])
def test_selection_gradient_with_ties_and_nans(way, select, dtype, last):
    x = torch.tensor([[2, 2, 1], [2, 0, last], [2, last, -1]], dtype=dtype)
    expected = gradient(lambda x: select(torch, x), x)
    with way() as api, library_calls() as calls:
        assert_same(gradient(lambda x: select(api, x), x), expected)
    assert len(calls) == 1


def tangent(function, x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(function(forward_ad.make_dual(x, x.cos()))).tangent


TRANSFORMS = {
    "vmap": lambda function, x: torch.vmap(function)(torch.stack([x, -x])),
    "grad": lambda function, x: torch.func.grad(lambda x: function(x).sum())(x),
    "jacrev": lambda function, x: torch.func.jacrev(function)(x),
    "functionalize": lambda function, x: torch.func.functionalize(function)(x),
    "checkpoint": lambda function, x: gradient(
        lambda x: torch.utils.checkpoint.checkpoint(function, x, use_reentrant=False), x
    ),
}


@both_ways
@selections
@pytest.mark.parametrize("transform", [*TRANSFORMS.values(), tangent], ids=[*TRANSFORMS, "tangent"])
def test_transforms_of_a_selection(way, select, transform):
    x = randn(4, 5)
    expected = transform(lambda x: select(torch, x), x)
    with way() as api:
        assert_same(transform(lambda x: select(api, x), x), expected)


@both_ways
@pytest.mark.filterwarnings("ignore:There is a performance drop.*aten.._?pdist")
@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_transforms_of_pdist(way, transform):
    x = randn(4, 5)
    expected = transform(torch.pdist, x)
    with way() as api:
        torch.testing.assert_close(transform(api.pdist, x), expected)


def test_half_pdist_works_where_pytorch_takes_the_call():
    x = randn(4, 5, dtype=torch.bfloat16)
    actual = TRANSFORMS["grad"](midspan.torch.pdist, x)
    torch.testing.assert_close(actual, TRANSFORMS["grad"](torch.pdist, x.float()).bfloat16())

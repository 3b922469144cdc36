"""Results, errors and out= forms against PyTorch's, through the functions and under install()."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import midspan.torch
from torch_support import (
    FLOATS,
    INF,
    INTEGERS,
    NAN,
    assert_same,
    both_ways,
    installed,
    library_calls,
    randn,
)

LAYOUTS = [
    lambda x: x,
    lambda x: x.permute(*range(x.ndim)[::-1]) if x.ndim else x,
    lambda x: torch.stack([x, x.flip(())], -1)[..., 1],
    lambda x: x[:1].expand(x.shape) if x.ndim else x,
    lambda x: x.flatten().as_strided(x.shape, [int(n > 1) for n in x.shape]),
]


@st.composite
def tensors(draw, dtypes, ranks):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    shape = rng.choice([1, 2, 3, 4, 9, 40], draw(ranks))
    dtype = draw(st.sampled_from(dtypes))
    if draw(st.booleans()):
        x = torch.as_tensor(rng.integers(-2, 3, shape)).to(dtype)
    elif dtype.is_floating_point:
        x = torch.as_tensor(rng.standard_normal(shape)).to(dtype)
    else:
        x = torch.as_tensor(rng.integers(-(2**63), 2**63, shape)).to(dtype)
    if dtype.is_floating_point:
        for special in draw(st.sets(st.sampled_from([NAN, INF, -INF, -0.0]))):
            x[torch.as_tensor(rng.random(shape) < 0.05)] = special
    return draw(st.sampled_from(LAYOUTS))(x)


any_tensor = tensors(FLOATS + INTEGERS, st.integers(0, 3))


def dims(x):
    return st.integers(-(x.ndim or 1), (x.ndim or 1) - 1)


@both_ways
@given(x=any_tensor, name=st.sampled_from(["median", "nanmedian"]), data=st.data())
def test_medians(way, x, name, data):
    dim, keepdim = data.draw(dims(x)), data.draw(st.booleans())
    dense = x.contiguous()  # PyTorch misreads an axis of stride 0.
    overall, along = getattr(torch, name)(dense), getattr(torch, name)(dense, dim, keepdim)
    along.indices.masked_fill_(x.isnan().all(dim, keepdim), 0)
    with way() as api, library_calls() as calls:
        assert_same(getattr(api, name)(x), overall)
        assert_same(getattr(api, name)(x, dim, keepdim), along)
    assert [call[0].data_ptr() for call in calls] == [x.data_ptr()] * 2


@both_ways
@given(x=any_tensor, data=st.data())
def test_kthvalue_has_the_index_of_a_stable_sort(way, x, data):
    dim, keepdim = data.draw(dims(x)), data.draw(st.booleans())
    k = data.draw(st.integers(1, x.shape[dim] if x.ndim else 1))
    expected = torch.kthvalue(x, k, dim, keepdim)
    order = torch.atleast_1d(x).argsort(dim=dim, stable=True)
    expected.indices.copy_(order.select(dim, k - 1).reshape(expected.indices.shape))
    with way() as api, library_calls() as calls:
        assert_same(api.kthvalue(x, k, dim, keepdim), expected)
    assert [call[0].data_ptr() for call in calls] == [x.data_ptr()]


@both_ways
@given(x=tensors(FLOATS, st.just(2)), p=st.sampled_from([0, 0.5, 1, 1.5, 2, 3, INF]))
def test_pdist(way, x, p):
    expected = torch.pdist(x.double(), p)
    with way() as api, library_calls() as calls:
        actual = api.pdist(x, p)
    assert len(calls) == 1
    assert actual.dtype == x.dtype
    bound = {torch.float64: 1e-12, torch.float32: 1e-5}.get(x.dtype, torch.finfo(x.dtype).eps)
    torch.testing.assert_close(actual.double(), expected, rtol=bound, atol=0, equal_nan=True)


def test_pdist_reads_a_strided_input_in_place():
    x = randn(6, 8).T[::2]
    with library_calls() as calls:
        midspan.torch.pdist(x)
        midspan.torch.pdist(x.requires_grad_()).sum().backward()
    assert [call[0].data_ptr() for call in calls] == [x.data_ptr()] * 3


@both_ways
def test_tensors_stay_resizable(way):
    x = randn(4, 3)
    with way() as api:
        for tensor in (api.pdist(x), api.median(x), *api.median(x, 0), x):
            assert tensor.resize_(1000).numel() == 1000


@both_ways
def test_an_expanded_axis_repeats_its_element(way):
    with way() as api:
        assert api.median(torch.arange(9.0)[:1].expand(9), 0).values == 0
        assert api.median(torch._efficientzerotensor(9), 0).values == 0


def outcome(call, api):
    try:
        return call(api)
    except Exception as error:
        return type(error)


def empty_pair(dtype=torch.float32):
    return torch.empty(0, dtype=dtype), torch.empty(0, dtype=torch.int64)


X = torch.tensor([[3.0, 0, 4], [0, 4, 4], [3, 4, -8], [15, 8, 1]])
DISTINCT = randn(4, 3)

CALLS = [
    # Spellings
    lambda t: t.median(input=X, dim=1, keepdim=True),
    lambda t: t.median(X, axis=0, keepdims=True),
    lambda t: t.nanmedian(X, np.int64(-1)),
    lambda t: t.median(X, torch.tensor(1)),
    lambda t: t.median(X, 0, out=None),
    lambda t: t.median(torch.nn.Parameter(X), 0),
    lambda t: t.kthvalue(DISTINCT, 2),
    lambda t: t.kthvalue(input=DISTINCT, k=np.int32(2), axis=0, keepdims=True),
    lambda t: t.kthvalue(DISTINCT, torch.tensor(2), keepdim=True),
    lambda t: t.pdist(input=X, p=1),
    lambda t: t.pdist(X, np.float32(1)),
    lambda t: t.pdist(X, torch.tensor(1.0)),
    # Empty inputs
    lambda t: t.median(torch.empty(0, 3)),
    lambda t: t.nanmedian(torch.empty(0, dtype=torch.int32)),
    lambda t: t.median(torch.empty(0, 3), 0),
    lambda t: t.median(torch.empty(0, 3), 1, True),
    lambda t: t.kthvalue(torch.empty(0, 3), 1, 0),
    lambda t: t.kthvalue(torch.empty(0, 3), 2),
    lambda t: t.pdist(torch.empty(0, 3)),
    lambda t: t.pdist(torch.ones(1, 3)),
    lambda t: t.pdist(torch.empty(3, 0)),
    # Unusual tensors
    lambda t: t.median(torch.complex(X, X).conj().imag, 0),
    lambda t: t.median(torch.complex(X, X).conj().imag),
    lambda t: t.pdist(torch.complex(X, X).conj().imag, 1),
    lambda t: t.median(X.reshape(4, 3, *[1] * 63)),
    lambda t: t.median(X.to_sparse()),
    lambda t: t.pdist(X.to_sparse()),
    lambda t: t.median(X.to_mkldnn(), 0),
    lambda t: t.median(torch.nested.nested_tensor([X, X], layout=torch.jagged)),
    # Faults
    lambda t: t.median(X, 2),
    lambda t: t.median(X, -3),
    lambda t: t.median(X, 2**70),
    lambda t: t.median(X, (0, 1)),
    lambda t: t.median(X, True),
    lambda t: t.median(X, 0, 1),
    lambda t: t.median(X, 0, axis=1),
    lambda t: t.median(X, keepdim=True),
    lambda t: t.median(X, out=torch.empty(())),
    lambda t: t.median(X, even="mean"),
    lambda t: t.median(X.numpy()),
    lambda t: t.median(X.bool()),
    lambda t: t.median(X.to(torch.uint16), 0),
    lambda t: t.nanmedian(X.cfloat()),
    lambda t: t.kthvalue(X, 0),
    lambda t: t.kthvalue(X, 4),
    lambda t: t.kthvalue(X, 1.0),
    lambda t: t.kthvalue(X, 1, 2),
    lambda t: t.kthvalue(torch.tensor(1.0), 2),
    lambda t: t.pdist(X, -1),
    lambda t: t.pdist(X.half(), NAN),
    lambda t: t.pdist(X, "2"),
    lambda t: t.pdist(X[0]),
    lambda t: t.pdist(X.long()),
    lambda t: t.pdist([[1.0], [2.0]]),
    # Outputs
    lambda t: t.median(X, 0, out=empty_pair()),
    lambda t: t.nanmedian(X, 1, True, out=list(empty_pair())),
    lambda t: t.kthvalue(DISTINCT, 2, out=empty_pair()),
    lambda t: t.median(X[0], 0, out=empty_pair()),
    lambda t: t.median(X, 0, out=empty_pair(torch.float64)),
    lambda t: t.median(X, 0, out=(torch.empty(3), torch.empty(3))),
    lambda t: t.median(X, 0, out=empty_pair()[:1]),
    lambda t: t.median(X, 0, out=(torch.empty(3, device="meta"), empty_pair()[1])),
    lambda t: t.median(X.clone().requires_grad_(), 0, out=empty_pair()),
    lambda t: t.median(X, 0, out=(torch.empty(3, requires_grad=True), empty_pair()[1])),
    lambda t: t.median(X, 0, out=torch.inference_mode()(empty_pair)()),
    lambda t: t.median(X, 0, out=(torch.zeros(3).cfloat().conj().imag, empty_pair()[1])),
    lambda t: t.median(x := X.clone(), 1, out=(x[:, 0], empty_pair()[1])),
    lambda t: t.kthvalue(x := X.clone(), 1, 0, out=(x[0], empty_pair()[1])),
]


@both_ways
@pytest.mark.parametrize("call", CALLS, ids=lambda call: f"line{call.__code__.co_firstlineno}")
def test_a_call_ends_as_it_does_in_pytorch(way, call):
    expected = outcome(call, torch)
    with way() as api:
        actual = outcome(call, api)
    if isinstance(expected, type):
        assert actual is expected
    else:
        assert_same(actual, expected)


@both_ways
@pytest.mark.parametrize("name", ["median", "nanmedian", "kthvalue"])
def test_strided_outputs_are_filled_in_place(way, name):
    arguments = (DISTINCT, 2, 0) if name == "kthvalue" else (DISTINCT, 0)
    expected = getattr(torch, name)(*arguments)
    values, indices = torch.zeros(3, 2), torch.zeros(3, 2, dtype=torch.int64)
    out = values[:, 1], indices[:, 1]
    with way() as api, library_calls() as calls:
        result = getattr(api, name)(*arguments, out=out)
    assert len(calls) == 1
    for whole, part, returned, wanted in zip((values, indices), out, result, expected, strict=True):
        assert returned is part
        assert torch.equal(part, wanted)
        assert not whole[:, 0].any()
        assert whole._version == 1


@both_ways
def test_resizing_an_output_with_elements_warns(way):
    out = torch.empty(7), torch.empty(3, dtype=torch.int64)
    with way() as api, pytest.warns(UserWarning, match="was resized"):
        api.median(X, 0, out=out)
    assert_same(out, tuple(torch.median(X, 0)))


def test_install_reaches_methods_and_generated_overloads():
    aten = torch.ops.aten
    forms = [
        lambda: X.median(),
        lambda: X.nanmedian(1),
        lambda: DISTINCT.kthvalue(1),
        lambda: torch.nn.functional.pdist(X, p=1),
        lambda: aten.median.out(X, out=torch.empty(0)),
        lambda: aten.nanmedian.out(X, out=torch.empty(0)),
        lambda: aten._pdist_forward.out(X, 1, out=torch.empty(0)),
    ]
    expected = [form() for form in forms]
    with installed(), library_calls() as calls:
        for form, wanted in zip(forms, expected, strict=True):
            assert_same(form(), wanted)
    assert len(calls) == len(forms)


@both_ways
@pytest.mark.parametrize(
    ("difference", "p", "distance"),
    [([20, 10], 33, 20), ([0.03, 0.02], 33, 0.03), ([3e20, 4e20], 2, 5e20), ([3, 0], 1e-6, 3)],
)
def test_distances_that_pytorch_loses(way, difference, p, distance):
    with way() as api:
        assert api.pdist(torch.tensor([difference, [0.0, 0]]), p).item() == pytest.approx(distance)

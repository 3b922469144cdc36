"""cdist and pdist_median for PyTorch: values, gradients, transforms and the compiler."""

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.fx.experimental.proxy_tensor import make_fx

import midspan.torch
from midspan.torch import _distance_kernels
from test_torch_autograd import NORMS, TRANSFORMS
from test_torch_runtime import Tagged, _fresh_compiler  # noqa: F401
from torch_support import (
    FLOATS,
    INF,
    NAN,
    assert_same,
    both_ways,
    gradient,
    imported,
    installed,
    library_calls,
    randn,
)

DIRECT = "donot_use_mm_for_euclid_dist"
MODES = ["use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", DIRECT]

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.", "ignore:dynamo_pgo force disabled")


def with_gradients(cdist, x1, x2, *arguments):
    x1, x2 = x1.detach().requires_grad_(), x2.detach().requires_grad_()
    distances = cdist(x1, x2, *arguments)
    weights = randn(*distances.shape).bfloat16().to(distances.dtype)
    return distances, *torch.autograd.grad(distances, (x1, x2), weights)


def far_rows():
    """A matrix product loses all of their distances, and of their gradients."""
    x = 30000 + randn(56, 3)
    return x[:26], x[26:]


def assert_exact(cdist):
    x1, x2 = far_rows()
    expected = with_gradients(torch.cdist, x1.double(), x2.double(), 2, DIRECT)
    actual = with_gradients(cdist, x1, x2)
    torch.testing.assert_close(actual, expected, check_dtype=False, rtol=1e-5, atol=1e-5)


@both_ways
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.long
def test_pytorchs_own_samples(way, dtype):
    from torch.testing._internal.common_methods_invocations import op_db  # Slow to load.

    (info,) = [info for info in op_db if info.name == "cdist"]
    torch.manual_seed(0)
    samples = [(sample.input, *sample.args) for sample in info.sample_inputs("cpu", dtype)]
    assert len(samples) > 100
    for x1, x2, p, mode in samples:
        expected = with_gradients(torch.cdist, x1, x2, p, DIRECT)
        with way() as api, library_calls() as calls:
            torch.testing.assert_close(with_gradients(api.cdist, x1, x2, p, mode), expected)
        assert len(calls) == 2


@both_ways
@pytest.mark.parametrize("mode", MODES)
def test_close_rows_are_exact_in_every_mode(way, mode):
    x = 30000 + torch.arange(26.0)[:, None]
    with way() as api:
        assert_exact(lambda x1, x2: api.cdist(x1, x2, compute_mode=mode))
        for context in torch.no_grad, torch.inference_mode:
            with context():
                assert api.cdist(x, x, compute_mode=mode)[0, :4].tolist() == [0, 1, 2, 3]
    assert torch.cdist(x, x)[0, :4].tolist() != [0, 1, 2, 3]


@both_ways
@pytest.mark.parametrize("p", NORMS)
def test_cdist_gradcheck(way, p):
    x = randn(27, dtype=torch.float64)
    x1, x2 = x[:18].view(2, 3, 3).requires_grad_(), x[18:].view(3, 3).requires_grad_()
    with way() as api:
        assert gradcheck(lambda a, b: api.cdist(a, b, p), (x1, x2), check_batched_grad=True)
        assert gradcheck(lambda b: api.cdist(x1.detach(), b.T, p), x2)
        assert gradgradcheck(lambda a, b: api.cdist(a, b, p) ** 2, (x1, x2), fast_mode=True)
        assert gradgradcheck(lambda b: api.cdist(x1.detach(), b, p) ** 2, x2, fast_mode=True)


@both_ways
@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_cdist_of_rows_with_themselves_and_tied_columns(way, p, dtype):
    x = randn(7, 19).round().to(dtype).T
    expected = with_gradients(torch.cdist, x.double(), x.double(), p, DIRECT)
    with way() as api:
        actual = with_gradients(api.cdist, x, x, p)
    bound = {torch.float64: 1e-12, torch.float32: 1e-5}.get(dtype, torch.finfo(dtype).eps)
    for ours, exact in zip(actual, expected, strict=True):
        assert ours.dtype == dtype
        assert (ours - exact).abs().max() <= bound * exact.abs().max()


@both_ways
@pytest.mark.parametrize("p", NORMS)
def test_values_that_are_not_finite(way, p):
    x = torch.tensor([[0, 1], [NAN, 1], [INF, 2], [INF, 3], [-INF, 0]])
    expected = torch.cdist(x, x, p)
    with way() as api:
        torch.testing.assert_close(api.cdist(x, x, p), expected, equal_nan=True)


@both_ways
@pytest.mark.parametrize(
    "arguments",
    [
        (randn(3), randn(2, 3)),
        (randn(2, 3), randn(2, 4)),
        (randn(2, 1, 3), randn(3, 1, 3)),
        (randn(2, 3), randn(2, 3).double()),
        (randn(2, 3).long(), randn(2, 3).long()),
        (randn(2, 3), randn(2, 3), -1),
        (randn(2, 3), randn(2, 3), "cosine"),
        (randn(2, 3), randn(2, 3), 2, "fastest"),
        (randn(2, 3), [[1.0, 2, 3]]),
    ],
)
def test_errors_are_pytorchs(way, arguments):
    with pytest.raises((RuntimeError, TypeError, ValueError)) as expected:
        torch.cdist(*arguments)
    with way() as api, pytest.raises(expected.type) as actual:
        api.cdist(*arguments)
    assert str(actual.value) == str(expected.value)


@both_ways
def test_autocast_gives_float32(way):
    x1, x2 = randn(4, 3, dtype=torch.bfloat16), randn(5, 3)
    with torch.autocast("cpu"):
        expected = torch.cdist(x1, x2), torch.cdist(x1, x1)
        with way() as api, library_calls() as calls:
            torch.testing.assert_close((api.cdist(x1, x2), api.cdist(x1, x1)), expected)
    assert len(calls) == 2


@both_ways
@pytest.mark.filterwarnings("ignore:There is a performance drop")
@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_transforms_of_cdist(way, transform):
    x1, x2 = far_rows()
    expected = transform(lambda x: torch.cdist(x, x2, 2, DIRECT), x1)
    with way() as api:
        torch.testing.assert_close(transform(lambda x: api.cdist(x, x2), x1), expected)


@both_ways
def test_subclasses_negative_views_and_other_devices(way):
    x1, x2 = far_rows()
    negated = torch.complex(x2, -x2).conj().imag
    with way() as api:
        assert_exact(lambda a, b: api.cdist(a, b.as_subclass(Tagged)).as_subclass(torch.Tensor))
        assert type(api.cdist(x1, x2.as_subclass(Tagged))) is Tagged
        assert_same(api.cdist(x1, negated), api.cdist(x1, x2))
        zeros = torch._efficientzerotensor(x2.shape)[1:]
        assert_same(api.cdist(x1, zeros), api.cdist(x1, torch.zeros(zeros.shape)))
        assert api.cdist(x1.to("meta"), x2.to("meta")).is_meta
        with pytest.raises(NotImplementedError, match="SparseCPU"):
            api.cdist(x1, x2.to_sparse())


def test_an_installed_cdist_skips_the_dispatcher_unless_something_watches():
    x = randn(4, 3)
    with installed():
        with torch.profiler.profile() as profile:
            torch.cdist(x, x)
        graph = make_fx(lambda x: torch.cdist(x, x))(x).graph
    assert [event.name for event in profile.events()] == ["aten::cdist"]
    assert torch.ops.aten._cdist_forward.default in [node.target for node in graph.nodes]


def test_the_operators_below_cdist_are_routed():
    x1, x2 = far_rows()
    with installed(), library_calls() as calls:
        assert_exact(lambda a, b: torch.ops.aten._cdist_forward(a, b, 2.0, 1))
        assert_same(torch._euclidean_dist(x1, x2), midspan.torch.cdist(x1, x2))
    assert calls


@pytest.mark.filterwarnings("ignore:The .grad attribute")  # raised inside opcheck
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("cdist", (randn(2, 1, 4, 3, grad=True), randn(3, 5, 3, grad=True), 2.0)),
        ("cdist", (randn(3, 5, dtype=torch.bfloat16).T, randn(0, 3, dtype=torch.bfloat16), 1.0)),
        ("cdist_backward", (randn(2, 4, 5), randn(2, 4, 3), randn(5, 3), 3.0, None, False, True)),
        ("pdist_median", (randn(5, 3, grad=True), 2.0)),
        ("pdist_median_backward", (randn(), torch.eye(3).T, 1.0, torch.tensor(2.0))),
    ],
)
def test_opcheck(name, arguments):
    report = torch.library.opcheck(getattr(torch.ops.midspan, name), arguments)
    assert set(report.values()) == {"SUCCESS"}


# Under install(), Inductor would spend long on C++ for two transposes. This has its decompositions.
@pytest.mark.parametrize(
    ("way", "backend", "dynamic"),
    [(imported, "inductor", True), (installed, "aot_eager_decomp_partition", False)],
)
@pytest.mark.long
def test_cdist_compiles(way, backend, dynamic):
    with way() as api:
        compiled = torch.compile(
            lambda a, b: api.cdist(a, b), backend=backend, dynamic=dynamic, fullgraph=True
        )
        assert_exact(compiled)
        if dynamic:
            x1, x2 = randn(4, 1, 5, 2), randn(3, 6, 2).exp()
            expected = with_gradients(api.cdist, x1, x2)
            torch.testing.assert_close(with_gradients(compiled, x1, x2), expected)


def test_install_reaches_the_compiler_after_it_has_met_pytorchs_cdist():
    def first_row():
        torch.compiler.reset()
        compiled = torch.compile(lambda x: torch.cdist(x, x), backend="aot_eager_decomp_partition")
        return compiled(30000 + torch.arange(26.0)[:, None])[0, :4].tolist()

    inexact = first_row()
    with installed():
        assert first_row() == [0, 1, 2, 3] != inexact
    assert first_row() == inexact


def test_graphs_on_disk_are_kept_apart_while_installed():
    before = torch.compiler.config.cache_key_tag
    with installed():
        assert torch.compiler.config.cache_key_tag != before
    assert torch.compiler.config.cache_key_tag == before


def test_both_compile_with_rows_that_depend_on_the_data():
    def score(cdist, pdist_median, x):
        rows = x[x[:, 0] > -1]
        return (cdist(rows, x + 1) / pdist_median(rows)).neg().exp().sum()

    def ours(x):
        return score(midspan.torch.cdist, midspan.torch.pdist_median, x)

    x = randn(9, 4)
    expected = gradient(lambda x: score(torch.cdist, lambda x: torch.pdist(x).median(), x), x)
    compiled = torch.compile(ours, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(gradient(compiled, x), expected)


@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("tied", [False, True])
def test_pdist_median_is_the_median_of_pdist(p, dtype, tied, monkeypatch):
    def composed(x):
        return midspan.torch.median(midspan.torch.pdist(x, p))

    monkeypatch.setattr(_distance_kernels, "_TILE", 50)
    x = (randn(4, 23).round() if tied else randn(4, 23)).to(dtype).T
    assert_same(midspan.torch.pdist_median(x, p), composed(x))
    actual, expected = (
        gradient(f, x) for f in (lambda x: midspan.torch.pdist_median(x, p), composed)
    )
    bound = {torch.float64: 1e-12, torch.float32: 1e-5}.get(dtype, 2 * torch.finfo(dtype).eps)
    assert actual.dtype == dtype
    assert (actual - expected).abs().max() <= bound * expected.abs().max()


def test_pdist_median_gradcheck_and_no_second_derivative():
    x = randn(6, 3, dtype=torch.float64, grad=True)
    assert gradcheck(midspan.torch.pdist_median, x)
    (slope,) = torch.autograd.grad(midspan.torch.pdist_median(x), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        slope.square().sum().backward()


def test_pdist_median_of_no_pairs_of_nan_and_beside_an_infinite_row():
    pdist_median = midspan.torch.pdist_median
    for x in randn(0, 3), randn(1, 3):
        assert pdist_median(x).isnan()
        assert_same(gradient(pdist_median, x), torch.zeros_like(x))
    x = torch.tensor([[0.0], [1], [3], [7], [INF]], requires_grad=True)
    pdist_median(x).backward()
    assert x.grad[:, 0].tolist() == [0, -1, 0, 1, 0]
    x = torch.tensor([[0.0], [1], [NAN]])
    assert pdist_median(x, INF).isnan()
    assert gradient(pdist_median, x).isnan().all()


def test_pdist_median_leaves_transforms_and_errors_to_pytorch():
    x = randn(6, 3)
    expected = torch.func.grad(lambda x: torch.pdist(x).median())(x)
    assert_same(torch.func.grad(midspan.torch.pdist_median)(x), expected)
    with pytest.raises(RuntimeError, match="2D"):
        midspan.torch.pdist_median(x[0])

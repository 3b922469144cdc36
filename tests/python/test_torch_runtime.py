"""The compiler, modes, subclasses, threads and processes."""

import re
from pathlib import Path

import pytest
import torch
from torch._inductor import config as inductor_config
from torch.fx.experimental.proxy_tensor import make_fx

import midspan.torch
from test_process import run_python
from torch_support import assert_same, both_ways, gradient, installed, library_calls, randn

# PyTorch's compiler uses parts of torch.jit that PyTorch has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.", "ignore:dynamo_pgo force disabled")


@pytest.fixture(autouse=True)
def _fresh_compiler():
    """A graph cached by an earlier run would hide a change in an operator's rules."""
    torch.compiler.reset()
    # vec_isa_ok spares the trial compilations, which take longer than all these tests.
    with (
        torch.compiler.config.patch(force_disable_caches=True),
        inductor_config.patch({"cpp.vec_isa_ok": True}),
    ):
        yield


def everything(api, x):
    return (
        api.pdist(x, 3),
        api.median(x),
        api.nanmedian(x),
        api.median(x.T, dim=0, keepdim=True).values,
        *api.nanmedian(x, 1),
        *api.kthvalue(x, x.shape[1] // 2),
    )


def loss(api, x):
    return sum((part * part).sum() for part in everything(api, x * 2))


OPERATOR_SAMPLES = [
    ("pdist", (randn(5, 3, grad=True), 2.0)),
    ("pdist", (randn(3, 5, dtype=torch.bfloat16).T, 1.0)),
    ("pdist_backward", (torch.ones(()).expand(10), randn(3, 5).T, 3.0)),
    ("median", (randn(5, 3, grad=True), True)),
    ("select", (randn(4, 3, 2).permute(2, 0, 1).requires_grad_(), None, -1, True, False)),
    ("select", (torch.arange(6).view(2, 3), 2, 1, False, False)),
    ("quantile", (randn(4, 9, grad=True), torch.tensor([0.2]), 1, False, "linear", False)),
]


@pytest.mark.filterwarnings("ignore:The .grad attribute")  # raised inside opcheck
@pytest.mark.parametrize(("name", "arguments"), OPERATOR_SAMPLES)
def test_opcheck(name, arguments):
    report = torch.library.opcheck(getattr(torch.ops.midspan, name), arguments)
    assert set(report.values()) == {"SUCCESS"}


@both_ways
@pytest.mark.parametrize(("backend", "dynamic"), [("inductor", False), ("aot_eager", True)])
@pytest.mark.long
def test_a_full_graph_compiles(way, backend, dynamic):
    inputs = [randn(6, 5), randn(9, 8)][: 1 + dynamic]
    expected = [(loss(torch, x), gradient(lambda x: loss(torch, x), x)) for x in inputs]
    with way() as api:
        compiled = torch.compile(
            lambda x: loss(api, x), backend=backend, dynamic=dynamic, fullgraph=True
        )
        for x, (value, slope) in zip(inputs, expected, strict=True):
            torch.testing.assert_close(gradient(compiled, x), slope)
            with library_calls() as calls:
                torch.testing.assert_close(compiled(x.requires_grad_()), value)
            assert len(calls) == 6


@both_ways
def test_sizes_that_depend_on_the_data_compile(way):
    def medians(api, x):
        rows = x[x[:, 0] > 0]
        return api.median(rows), api.nanmedian(rows, 1).values, api.pdist(rows)

    x = randn(6, 5)
    inputs = [x, -x.abs()]
    expected = [medians(torch, x) for x in inputs]
    options = {"backend": "aot_eager", "fullgraph": True}
    with way() as api:
        compiled = torch.compile(lambda x: medians(api, x), **options)
        torch.testing.assert_close([compiled(x) for x in inputs], expected, equal_nan=True)
        kth = torch.compile(lambda x, k: api.kthvalue(x[x > 0], k).values, **options)
        assert kth(x, 1) == x[x > 0].min()


@pytest.mark.parametrize("k", [0, 31])
def test_a_compiled_function_checks_k_when_it_runs(k):
    compiled = torch.compile(
        lambda x: midspan.torch.kthvalue(x[x > 0], k), backend="aot_eager", fullgraph=True
    )
    with pytest.raises(RuntimeError, match="k out of range"):
        compiled(randn(6, 5))


def test_the_compiler_leaves_an_installed_kernel_alone_in_eager_code():
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    eager = torch.compiler.disable(lambda x: torch.median(x, 0).values, recursive=False)
    x = randn(5, 4)
    expected = eager(x)
    with installed():
        assert_same(torch.compile(lambda x: eager(x), backend=backend)(x), expected)
    assert graphs == []


@both_ways
@pytest.mark.parametrize(
    "mode",
    [
        torch.inference_mode,
        torch.no_grad,
        lambda: torch.autocast("cpu"),
        lambda: torch.device("meta"),
    ],
    ids=["inference", "no_grad", "autocast", "default-device"],
)
def test_modes(way, mode):
    x = randn(6, 5, grad=True)
    with mode():
        expected = everything(torch, x)
        with way() as api, library_calls() as calls:
            actual = everything(api, x)
    assert len(calls) == 6
    torch.testing.assert_close(actual, expected)
    for ours, theirs in zip(actual, expected, strict=True):
        assert ours.requires_grad == theirs.requires_grad
        assert ours.is_inference() == theirs.is_inference()


@both_ways
def test_pdist_of_an_autocast_layer(way):
    x, weight = randn(6, 5), randn(5, 4, grad=True)
    with way() as api:
        with torch.autocast("cpu"):
            embeddings = x @ weight
            distances = api.pdist(embeddings)
        distances.sum().backward()
    torch.testing.assert_close(distances, torch.pdist(embeddings.float()).bfloat16())
    assert weight.grad.isfinite().all()


@both_ways
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("trace", [torch.jit.trace, lambda function, x: make_fx(function)(x)])
def test_a_trace_records_the_call_and_not_its_result(way, trace):
    x = randn(6, 5)
    expected = everything(torch, x.exp())
    with way() as api:
        traced = trace(lambda x: everything(api, x), x)
        torch.testing.assert_close(traced(x.exp()), expected)


class Tagged(torch.Tensor):
    pass


@both_ways
def test_a_subclass_is_kept(way):
    x = randn(6, 5)
    expected = everything(torch, x), gradient(lambda x: loss(torch, x), x)
    with way() as api:
        actual = everything(api, x.as_subclass(Tagged))
        slope = gradient(lambda x: loss(api, x.as_subclass(Tagged)), x)
    assert {type(part) for part in actual} == {Tagged}
    torch.testing.assert_close((actual, slope), expected)


@both_ways
def test_another_device_goes_to_pytorch(way):
    def medians(api):
        return [(part.device, part.shape) for part in (api.median(x), *api.kthvalue(x, 2))]

    x = torch.empty(6, 5, device="meta")
    expected = medians(torch)
    with way() as api, library_calls() as calls:
        assert medians(api) == expected
        assert api.pdist(x).is_meta
    assert calls == []


@both_ways
def test_the_thread_count_is_pytorchs(way):
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(3)
        with way() as api, library_calls() as calls:
            api.pdist(randn(4, 3, grad=True)).sum().backward()
            api.median(randn(4))
    finally:
        torch.set_num_threads(before)
    assert [call[-1] for call in calls] == [3, 3, 3]


def test_install_and_uninstall_may_be_repeated():
    install, uninstall = midspan.torch.install, midspan.torch.uninstall
    routed = []
    for step in (uninstall, install, install, uninstall, uninstall, install, uninstall):
        step()
        with library_calls() as calls:
            everything(torch, randn(4, 3))
        routed.append(len(calls))
    assert routed == [0, 6, 6, 0, 0, 6, 0]


def test_a_fresh_process_is_silent_and_forks_data_loader_workers():
    script = """
import os, sys
os.dup2(1, 2)
sys.modules["ml_dtypes"] = None
import torch, midspan.torch
huge = torch.tensor([[3e20, 4e20], [0, 0]])
assert torch.pdist(huge).isinf(), "the import installed"
midspan.torch.install()
assert torch.pdist(huge).isfinite()

x = torch.randn(700, 64).bfloat16()
def work(_):
    torch.set_num_threads(2)
    return torch.pdist(x).median().item(), midspan.torch.median(x).item()
expected = work(0)
assert "torch._dynamo" not in sys.modules
loader = torch.utils.data.DataLoader(
    range(4), num_workers=1, collate_fn=work, multiprocessing_context="fork", timeout=60
)
print(list(loader) == [expected] * 4)
"""
    assert run_python("-W", "ignore:This process:DeprecationWarning", "-c", script) == "True"


def test_tensors_are_read_and_made_where_pytorch_has_no_c_interface():
    script = """
import torch
del torch.Tensor.__dlpack_c_exchange_api__
torch.__version__ = type(torch.__version__)("2.9.0")
import midspan.torch
x = torch.randn(9, 7)[1::2, 2:].T
torch.testing.assert_close(midspan.torch.median(x, 1), torch.median(x, 1))
torch.testing.assert_close(midspan.torch.cdist(x, x[1:]), torch.cdist(x, x[1:]))
print(midspan.torch.median(torch.ones([1] * 65)).item())
"""
    assert run_python("-c", script) == "1.0"


@both_ways
def test_results_come_from_the_c_interface_and_are_ordinary_tensors(way):
    x = randn(2, 3, 4)
    with way() as api, torch.profiler.profile() as profile:
        results = api.pdist(x[0]), api.cdist(x, x[0, :0]), *api.median(x, 1, keepdim=True)
    assert "aten::new_empty" not in {event.name for event in profile.events()}
    for result in results:
        assert result.stride() == torch.empty(result.shape).stride()
        assert result.resize_(1000).zero_().untyped_storage().nbytes() == result.nbytes


@both_ways
@pytest.mark.parametrize("rows", [2**28, 2**40])
def test_a_result_too_large_raises_pytorchs_error_and_prints_nothing(way, rows, capfd):
    x = torch.zeros(1, 1).expand(rows, 1)
    with pytest.raises(RuntimeError) as expected:
        x.new_empty(rows, rows)
    with way() as api, pytest.raises(RuntimeError) as actual:
        api.cdist(x, x)
    assert str(actual.value) == str(expected.value)
    assert capfd.readouterr() == ("", "")


@both_ways
def test_an_output_that_shares_its_memory_until_written_gets_its_own(way):
    shared = torch.zeros(4), torch.zeros(4, dtype=torch.int64)
    out = tuple(map(torch._lazy_clone, shared))
    x = randn(4, 5)
    with way() as api:
        api.median(x, 1, out=out)
    assert_same(out, tuple(torch.median(x, 1)))
    assert not any(tensor.any() for tensor in shared)


def test_a_signal_handlers_value_error_is_not_taken_for_a_bad_argument():
    script = """
import signal, torch, midspan.torch
def stop(*_):
    raise ValueError("stop")
signal.signal(signal.SIGALRM, stop)
x = torch.arange(2.0**20).expand(2**20, -1)
out = torch.empty(0), torch.empty(0, dtype=torch.int64)
for job in lambda: midspan.torch.quantile(x, 0.5, 1), lambda: midspan.torch.median(x, 1, out=out):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        job()
    except ValueError as error:
        print(error)
"""
    assert run_python("-c", script).split() == ["stop", "stop"]


def test_pytorchs_private_names_stay_in_one_module():
    files = set(Path(midspan.torch.__file__).parent.glob("*.py"))
    private = re.compile(r"(?<!midspan\.torch)\._(?!_|strided_|use_tensor_types)\w")
    assert [file.name for file in files if private.search(file.read_text())] == ["_compat.py"]

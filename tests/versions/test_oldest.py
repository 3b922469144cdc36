"""The package with the lowest versions that it declares, against plain NumPy and PyTorch."""

import re
import sys
from importlib import metadata

import dask.array as da
import numpy as np
import pytest
import torch

import midspan
import midspan.dask
import midspan.numpy
import midspan.torch

X = np.random.default_rng(0).standard_normal((201, 7))
DISTANCES = np.concatenate([np.linalg.norm(X[i + 1 :] - X[i], axis=1) for i in range(len(X))])
MIDDLE = np.sort(DISTANCES)[(len(DISTANCES) - 1) // 2]


def test_these_are_the_lowest_declared_versions():
    assert metadata.metadata("midspan")["Requires-Python"] == ">={}.{}".format(*sys.version_info)
    for requirement in metadata.requires("midspan"):
        name, lowest = re.match(r"(\w+).*>=([\d.]+)", requirement).groups()
        assert metadata.version(name).startswith(lowest + ".")


@pytest.mark.parametrize(
    ("api", "x"),
    [(midspan, X), (midspan, X.tolist()), (midspan.dask, da.from_array(X, (50, 4)))],
    ids=["array", "list", "dask"],
)
def test_the_functions(api, x):
    np.testing.assert_allclose(np.asarray(api.pdist(x)), DISTANCES, rtol=1e-12)
    np.testing.assert_allclose(np.asarray(api.pdist_median(x)), MIDDLE, rtol=1e-12)
    for axis in None, 0, 1:
        np.testing.assert_array_equal(np.asarray(api.median(x, axis)), np.median(X, axis))
        np.testing.assert_allclose(api.quantile(x, [0.3], axis), np.quantile(X, [0.3], axis))
    np.testing.assert_array_equal(api.mad(x, 0), np.median(abs(X - np.median(X, 0)), 0))


def test_masks_dates_and_numpys_forms():
    assert midspan.median(np.ma.array([[1, 2], [9, 2]], mask=[[0, 1], [1, 1]]), 0).tolist() == [
        1,
        None,
    ]
    assert midspan.nanmad(np.array([1, 4, 9, "NaT"], "M8[D]")) == np.timedelta64(3, "D")
    for x in X.astype(np.float32), X.astype(np.float16), X.astype(object):
        for q in 30, [30, 99]:
            actual, expected = midspan.numpy.nanpercentile(x, q, 0), np.nanpercentile(x, q, 0)
            assert actual.dtype == expected.dtype
            np.testing.assert_allclose(actual.astype(float), expected.astype(float), 1e-3)


@pytest.mark.parametrize("api", [midspan, midspan.dask])
@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_large_integers(api, dtype):
    x = np.array([[2**60 + 3], [2**60 + 1], [2**60 + 2]], dtype)
    assert np.asarray(api.pdist(x)).tolist() == [2, 1, 1]
    assert int(np.asarray(api.median(x))) == 2**60 + 2


def test_inputs_and_errors():
    assert midspan.median(torch.tensor([1 + 1j, 2 + 2j, 3 + 3j]).conj().imag) == -2
    with pytest.raises(TypeError, match="masked"):
        midspan.median([[np.ma.masked_less(X, 0)]])
    with pytest.raises(TypeError, match="astype"):
        midspan.median(X.astype(object))
    with pytest.raises(np.exceptions.AxisError):
        midspan.median(X, 2)


def test_dasks_blocks():
    rows = da.from_array(X, (50, 4))
    exact = np.linalg.norm(X[:, None].astype(float) - X, axis=-1)
    np.testing.assert_allclose(midspan.dask.cdist(rows).compute(), exact, rtol=1e-5)
    distances, _ = midspan.dask.nearest(rows, rows, 3)
    np.testing.assert_allclose(distances.compute(), np.sort(exact)[:, :3], rtol=1e-5)


def loss(api, x):
    parts = api.pdist(x, 3), api.median(x), api.nanmedian(x, 0)[0], api.kthvalue(x, 2)[0]
    bandwidth = torch.pdist(x).median() if api is torch else api.pdist_median(x)
    parts += api.cdist(x[:9], x[9:]), api.cdist(x[:9, None], x[9:], 1), bandwidth
    parts += (api.quantile(x, 0.3), api.nanquantile(x, x.new_tensor([0.2, 0.9]), 1))
    return sum((part * part).sum() for part in parts)


@pytest.mark.parametrize("compiled", [False, True])
def test_pytorchs_values_and_gradients(compiled):
    def ours(x):
        return loss(midspan.torch, x)

    if compiled:
        ours = torch.compile(ours, backend="aot_eager", fullgraph=True)
    x = torch.tensor(X, requires_grad=True)
    actual, expected = ours(x), loss(torch, x)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(torch.autograd.grad(actual, x), torch.autograd.grad(expected, x))


def test_midspan_computes_for_pytorch_in_every_mode():
    far = torch.tensor([[3e20, 4e20], [0, 0]])  # PyTorch's own distance is inf
    compiled = torch.compile(midspan.torch.pdist, backend="aot_eager", fullgraph=True)
    for pdist in midspan.torch.pdist, compiled:
        torch.testing.assert_close(pdist(far), torch.tensor([5e20]))
    out = torch.empty(2), torch.empty(2, dtype=torch.int64)
    midspan.torch.median(far, 1, out=out)
    assert out[0].equal(far[:, 0])
    assert torch.vmap(midspan.torch.median)(far).equal(far[:, 0])


def test_the_compiler_leaves_the_kernels_alone_in_eager_code():
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    def values(x):
        return torch.ops.midspan.select(x, None, 0, False, False)[0]

    eager = torch.compiler.disable(values, recursive=False)
    x = torch.tensor(X)
    assert torch.compile(lambda x: eager(x), backend=backend)(x).equal(x.median(0).values)
    assert graphs == []


def test_install_names_the_version_that_it_needs():
    for _ in range(2):
        with pytest.raises(RuntimeError, match=r"install\(\) needs PyTorch 2.9"):
            midspan.torch.install()
    midspan.torch.uninstall()
    assert torch.pdist(torch.tensor([[3e20, 4e20], [0, 0]])).isinf()

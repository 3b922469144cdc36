"""The public names and signatures. A release may add to these, and never change or drop one."""

import inspect

import pytest

import midspan
import midspan.dask
import midspan.numpy
import midspan.torch

MEDIAN = (
    "(x, axis=None, *, keepdims=False, even='lower', return_indices=False, ties='first', "
    "where=None, out=None, threads=None)"
)
TORCH_MEDIAN = "(input, dim=None, keepdim=False, *, out=None, **aliases)"
QUANTILE = (
    "(x, q, axis=None, *, method='linear', keepdims=False, where=None, out=None, threads=None)"
)
MAD = "(x, axis=None, *, scale=1.0, keepdims=False, where=None, threads=None)"
DASK_QUANTILE = "(x, q, axis=None, *, method='linear', keepdims=False)"
DASK_MAD = "(x, axis=None, *, scale=1.0, keepdims=False)"
TORCH_QUANTILE = (
    "(input, q, dim=None, keepdim=False, *, interpolation='linear', out=None, **aliases)"
)
NUMPY_MEDIAN = "(a, axis=None, out=None, overwrite_input=False, keepdims={})"
NUMPY_QUANTILE = (
    "(a, q, axis=None, out=None, overwrite_input=False, method='linear', keepdims={}, "
    "*, weights=None)"
)
PUBLIC = {
    midspan: {
        "info": "()",
        "kthvalue": "(x, k, axis=None, *, keepdims=False, return_indices=False, ties='first', "
        "threads=None)",
        "median": MEDIAN,
        "nanmedian": MEDIAN,
        "quantile": QUANTILE,
        "nanquantile": QUANTILE,
        "mad": MAD,
        "nanmad": MAD,
        "pdist": "(x, p=2.0, *, metric=None, squared=False, propagate_nan=False, start=0, "
        "stop=None, dtype=None, out=None, threads=None)",
        "pdist_median": "(x, p=2.0, *, metric=None, squared=False, even='lower', threads=None)",
        "cdist": "(a, b=None, p=2.0, *, metric=None, squared=False, propagate_nan=False, "
        "dtype=None, out=None, threads=None)",
        "nearest": "(a, b=None, k=1, p=2.0, *, metric=None, threads=None)",
        "within": "(a, b=None, p=2.0, *, radius, metric=None, threads=None)",
        "median_filter": "(x, size, *, mode='reflect', cval=0, out=None, threads=None)",
        "rolling_median": "(x, window, axis=-1, *, min_count=None, center=False, out=None, "
        "threads=None)",
    },
    midspan.numpy: {
        "median": NUMPY_MEDIAN.format(False),
        "nanmedian": NUMPY_MEDIAN.format("<no value>"),
        "quantile": NUMPY_QUANTILE.format(False),
        "nanquantile": NUMPY_QUANTILE.format("<no value>"),
        "percentile": NUMPY_QUANTILE.format(False),
        "nanpercentile": NUMPY_QUANTILE.format("<no value>"),
    },
    midspan.dask: {
        "quantile": DASK_QUANTILE,
        "nanquantile": DASK_QUANTILE,
        "mad": DASK_MAD,
        "nanmad": DASK_MAD,
        "nanmedian": "(x, axis=None, *, keepdims=False, even='lower')",
        "median": "(x, axis=None, *, keepdims=False, even='lower')",
        "cdist": "(a, b=None, p=2.0, *, metric=None, squared=False, propagate_nan=False, "
        "dtype=None)",
        "nearest": "(a, b=None, k=1, p=2.0, *, metric=None)",
        "pdist": "(x, p=2.0, *, metric=None, squared=False, propagate_nan=False, dtype=None, "
        "chunks='auto')",
        "pdist_median": "(x, p=2.0, *, metric=None, squared=False, even='lower')",
    },
    midspan.torch: {
        "cdist": "(x1, x2, p=2.0, compute_mode='use_mm_for_euclid_dist_if_necessary')",
        "install": "()",
        "kthvalue": "(input, k, dim=None, keepdim=False, *, out=None, **aliases)",
        "median": TORCH_MEDIAN,
        "nanmedian": TORCH_MEDIAN,
        "quantile": TORCH_QUANTILE,
        "nanquantile": TORCH_QUANTILE,
        "pdist": "(input, p=2)",
        "pdist_median": "(input, p=2)",
        "uninstall": "()",
    },
}
each_package = pytest.mark.parametrize("package", PUBLIC, ids=lambda package: package.__name__)


def bare_signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


@each_package
def test_the_names(package):
    subpackages = {"dask", "numpy", "torch"} if package is midspan else set()
    visible = {name for name in dir(package) if not name.startswith("_")}
    assert visible - subpackages == set(package.__all__) == set(PUBLIC[package])


@each_package
def test_the_signatures(package):
    found = {name: bare_signature(getattr(package, name)) for name in package.__all__}
    assert found == PUBLIC[package]

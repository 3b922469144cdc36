"""The calls that are timed, and the reference that each result must match first."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Any

import ml_dtypes
import numpy as np
from scipy.spatial import distance

import midspan
from bench.cases import Array, Case, exact_and_sortable

_LOOSELY_CHECKED = 100_000  # of a rival's distances


@dataclass(frozen=True)
class Contender:
    name: str
    call: Callable[[], Any]
    holds_floor: bool = True  # whether the case's floor stands on this one
    threaded: bool = False
    averages: bool = False  # gives the mean of the middles
    power: float = 1  # gives the distances to this power


def ours(case: Case, x: Array, **extra: Any) -> Callable[[], Any]:
    """Along an axis the indices are computed too, wherever the call has them."""
    if case.operator == "pdist":
        return partial(midspan.pdist, x, case.p, **extra)
    if case.operator == "mean":
        return partial(midspan.median, x, case.axis, even="mean", **extra)
    function = midspan.nanmedian if case.operator == "nanmedian" else midspan.median
    if case.axis is None:
        return partial(function, x, **extra)
    return partial(function, x, case.axis, return_indices=True, **extra)


def _scipy_pdist(x: Array, p: float) -> Array:
    if x.dtype == ml_dtypes.bfloat16:  # SciPy converts the other types itself.
        x = x.astype(np.float64)
    names = {0: "hamming", 1: "cityblock", 2: "euclidean", inf: "chebyshev"}
    return np.asarray(
        distance.pdist(x, names[p]) if p in names else distance.pdist(x, "minkowski", p=p)
    )


def _to_torch(x: Array) -> Any:
    import torch  # Slow to load, and not needed to time midspan alone.

    if x.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(x)


def _to_numpy(result: Any) -> Array:
    value = result[0] if isinstance(result, tuple) else result
    if hasattr(value, "is_floating_point"):
        value = (value.double() if value.is_floating_point() else value).numpy()
    return np.asarray(value)


def _gram(x: Array) -> Array:
    products = x @ x.T
    norms = products.diagonal().copy()
    products *= -2
    products += norms
    products += norms[:, None]
    return np.asarray(np.sqrt(np.maximum(products, 0, out=products), out=products))


def _square_forms(x: Array, p: float) -> list[Contender]:
    """These give the whole matrix, and are not charged for condensing it."""
    import numkong
    import torch

    wide = partial(x.astype, np.float32 if x.itemsize == 2 else x.dtype, copy=False)

    def cdist() -> Any:
        rows = torch.from_numpy(wide())
        return torch.cdist(rows, rows, p)

    found = [Contender("torch.cdist", cdist, threaded=True)]
    if p == 2:
        found += [
            Contender("BLAS Gram", lambda: _gram(wide()), threaded=True),
            Contender("numkong.cdist", partial(numkong.cdist, x, x, metric="euclidean")),
            Contender("numkong.symmetric", partial(numkong.euclideans_symmetric, x)),
        ]
    return found


def _condensed(result: Any) -> Array:
    values = _to_numpy(result)
    return values if values.ndim == 1 else distance.squareform(values, checks=False)


def _within_bound(values: Array, exact: Array, dtype: np.dtype[Any]) -> bool:
    limits = ml_dtypes.finfo(dtype)
    relative = {2: float(limits.eps), 4: 1e-5, 8: 1e-12}[dtype.itemsize]
    slack = relative * exact + float(limits.smallest_subnormal)
    return bool(np.all(np.abs(values.astype(np.float64) - exact) <= slack))


def _accurate_on_near_duplicates(case: Case) -> list[bool]:
    """Which square forms meet midspan's bound on rows that lie a few last places apart."""
    rows = replace(case, shape=(32, case.shape[1]), data="random").make()
    bits = rows.view(f"u{rows.itemsize}")
    bits[1::2] = bits[::2]
    bits[1::2, 0] += 3
    exact = Reference(case, rows).values
    forms = _square_forms(rows, case.p)
    return [_within_bound(_condensed(form.call()), exact, rows.dtype) for form in forms]


def _pdist_rivals(case: Case, x: Array, peers_only: bool) -> list[Contender]:
    import torch

    rows = _to_torch(x)
    direct = partial(torch.pdist, rows, case.p)
    found = [
        Contender("scipy.pdist", partial(_scipy_pdist, x, case.p)),
        Contender(
            "torch.pdist",
            direct if x.itemsize > 2 else lambda: torch.pdist(rows.float(), case.p),
            threaded=True,
        ),
    ]
    if not peers_only:
        forms = zip(_square_forms(x, case.p), _accurate_on_near_duplicates(case), strict=True)
        found += [replace(form, holds_floor=accurate) for form, accurate in forms]
    return found


def _select_rivals(case: Case, x: Array, peers_only: bool) -> list[Contender]:
    import bottleneck
    import torch

    axis, tensor = case.axis, _to_torch(x)
    along = () if axis is None else (axis,)
    if case.operator == "mean":
        return [
            Contender("numpy.median", partial(np.median, x, axis), averages=True),
            Contender("bottleneck.median", partial(bottleneck.median, x, axis), averages=True),
        ]
    if case.operator == "nanmedian":
        return [
            Contender("numpy.nanmedian", partial(np.nanmedian, x, axis), averages=True),
            Contender(
                "bottleneck.nanmedian", partial(bottleneck.nanmedian, x, axis), averages=True
            ),
            Contender("torch.nanmedian", partial(torch.nanmedian, tensor, *along), threaded=True),
        ]
    rank = ((x.size if axis is None else x.shape[axis]) - 1) // 2
    middle = (slice(None),) * (axis or 0) + (rank,)

    def sort_then_gather() -> Any:
        values, indices = torch.sort(tensor.reshape(-1) if axis is None else tensor, axis or 0)
        return values[middle], indices[middle]

    found = [
        Contender("numpy.partition", lambda: np.partition(x, rank, axis)[middle]),
        Contender("numpy.sort", lambda: np.sort(x, axis)[middle]),
        Contender("bottleneck.median", partial(bottleneck.median, x, axis), averages=True),
    ]
    if case.dtype not in ("uint16", "uint32", "uint64"):  # PyTorch has no median of these.
        found.append(
            Contender("torch.median", partial(torch.median, tensor, *along), threaded=True)
        )
    if not peers_only:
        found.append(Contender("torch.sort+gather", sort_then_gather, False, threaded=True))
    return found


def rivals(case: Case, x: Array, peers_only: bool = False) -> list[Contender]:
    return (_pdist_rivals if case.operator == "pdist" else _select_rivals)(case, x, peers_only)


class Reference:
    """The right answer: SciPy's distances in float64, or the middles of a full sort."""

    def __init__(self, case: Case, x: Array) -> None:
        self.case, self.x = case, x
        if case.operator == "pdist":
            self.values = _scipy_pdist(x.astype(np.float64), case.p)
            if case.p == 0:
                self.values = np.round(self.values * x.shape[1])
            return
        slices = x.reshape(-1) if case.axis is None else np.moveaxis(x, case.axis, -1)
        self.slices = exact_and_sortable(slices)
        ordered = np.sort(self.slices)
        count = np.full((*ordered.shape[:-1], 1), ordered.shape[-1])
        if case.operator == "nanmedian":
            count = np.maximum(count - np.isnan(ordered).sum(-1, keepdims=True), 1)
        self.values = np.take_along_axis(ordered, (count - 1) // 2, -1)[..., 0]
        upper = np.take_along_axis(ordered, count // 2, -1)[..., 0]
        self.means = (self.values.astype(np.float64) + upper) / 2

    def check_ours(self, result: Any) -> None:
        values = _to_numpy(result)
        if self.case.operator == "pdist":
            right = _within_bound(values, self.values, self.x.dtype)
        elif self.case.operator == "mean":
            right = np.array_equal(values, self.means.astype(values.dtype))
        else:
            right = np.array_equal(exact_and_sortable(values), self.values, equal_nan=True)
            if isinstance(result, tuple):
                first = np.argmax(self.slices == self.values[..., None], axis=-1)
                right = right and np.array_equal(result[1], first)
        if not right:
            raise SystemExit(f"midspan's result for {self.case.name} is wrong")

    def check_rival(self, rival: Contender, result: Any) -> None:
        """Loose: it only proves that the rival was asked for the same thing."""
        if self.case.operator == "pdist":
            step = len(self.values) // _LOOSELY_CHECKED + 1
            values, exact = (
                abs(_condensed(result)[::step]) ** (1 / rival.power),
                self.values[::step],
            )
            if rival.name == "scipy.pdist" and self.case.p == 0:
                values = values * self.x.shape[1]
        else:
            values, exact = _to_numpy(result), self.means if rival.averages else self.values
            if rival.name.startswith("bottleneck") and self.x.dtype.kind == "i":
                return  # Bottleneck's sum of two integer middles overflows.
        scale = float(np.nanmax(np.abs(exact.astype(np.float64))))
        if not np.allclose(values.astype(np.float64), exact, 0.02, 0.02 * scale, equal_nan=True):
            raise SystemExit(f"{rival.name}'s result for {self.case.name} is not the one asked for")

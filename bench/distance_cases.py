"""The cases of cdist, the metrics and the neighbours, with their peers and their reference."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import distance

import midspan
from bench.cases import Array
from bench.contenders import Contender

_OF_BOOLEANS = ("hamming", "jaccard")
# The reference checks this many rows of a result, spread evenly.
_CHECKED_ROWS = 8
# PyTorch's and BLAS's searches hold this many distances at a time.
_BLOCK = 1 << 24
# Past this many terms, peers that use no matrix product are left out where others serve.
_MOST_SLOW_TERMS = 1 << 30


@dataclass(frozen=True)
class DistanceCase:
    operator: str  # pdist, cdist, nearest or within
    rows: int
    others: int | None  # the rows of b, if there is one
    columns: int
    metric: str = "euclidean"
    k: int = 0  # for within, about how many pairs a row has
    batches: int = 0
    clusters: bool = False
    floor: float | None = None

    @property
    def name(self) -> str:
        sizes = "x".join(str(size) for size in (self.rows, self.others, self.columns) if size)
        own = "own" if self.others is None and self.operator != "pdist" else ""
        k, batches = self.k and f"k{self.k}", self.batches and f"{self.batches}batches"
        parts = [self.operator, own, sizes, self.metric, k, batches, self.clusters and "clusters"]
        return "-".join(str(part) for part in parts if part)

    @property
    def terms(self) -> float:
        pairs = self.rows * (self.others or (self.rows - 1) / 2)
        return pairs * self.columns * max(self.batches, 1)

    def make(self) -> tuple[Array, Array | None]:
        rng = np.random.default_rng(0)
        centres = rng.standard_normal((8, self.columns), np.float32)

        def rows(count: int) -> Array:
            x = rng.standard_normal((self.batches or 1, count, self.columns), np.float32)
            if self.clusters:
                x = centres[rng.integers(8, size=count)] + 1e-3 * x
            x = x if self.batches else x[0]
            return x > 0 if self.metric in _OF_BOOLEANS else x

        return rows(self.rows), rows(self.others) if self.others else None


def _unit_rows(x: Array, metric: str) -> Array:
    x = x - x.mean(axis=-1, keepdims=True) if metric == "correlation" else x
    return np.asarray(x / np.sqrt(np.einsum("...i,...i", x, x))[..., None])


class Problem:
    """A case's data. Its checks compare a few rows with SciPy's in float64."""

    def __init__(self, case: DistanceCase) -> None:
        self.case = case
        self.a, self.b = case.make()
        self.others = self.a if self.b is None else self.b
        self.checked = np.unique(np.linspace(0, case.rows - 1, _CHECKED_ROWS).astype(int))
        a, others = (x[-1] if case.batches else x for x in (self.a, self.others))
        self.exact = distance.cdist(a[self.checked], others, case.metric)
        self.wanted = np.ones(self.exact.shape, bool)
        if self.b is None:
            compare = np.not_equal if case.operator == "nearest" else np.less
            self.wanted = compare.outer(self.checked, np.arange(case.rows))
        self.ascending = np.sort(np.where(self.wanted, self.exact, np.inf))[:, : case.k]
        self.radius = float(np.quantile(self.exact, case.k / len(others)))

    def ours(self, threads: int | None = None) -> Callable[[], Any]:
        case = self.case
        sets = (self.a,) if case.operator == "pdist" else (self.a, self.b)
        extra: dict[str, Any] = {"nearest": {"k": case.k}, "within": {"radius": self.radius}}
        function = partial(getattr(midspan, case.operator), **extra.get(case.operator, {}))
        return partial(function, *sets, metric=case.metric, threads=threads)

    def _agrees(self, result: Any, relative: float, absolute: float) -> bool:
        close = partial(np.allclose, rtol=relative, atol=absolute)
        if self.case.operator == "nearest":
            found, indices = (np.asarray(part)[self.checked] for part in result)
            return close(found, self.ascending) and close(
                np.take_along_axis(self.exact, indices, 1), self.ascending
            )
        if self.case.operator == "within":
            kept = np.zeros(self.exact.shape, bool)
            for place, row in enumerate(self.checked):
                kept[place, result[1][result[0] == row]] = True
            differs = self.wanted & (kept != (self.exact <= self.radius))
            return close(self.exact[differs], self.radius)
        matrix = np.asarray(result)
        matrix = distance.squareform(matrix) if matrix.ndim == 1 else matrix
        found = (matrix[-1] if self.case.batches else matrix)[self.checked]
        return close(found[self.wanted], self.exact[self.wanted])

    def check_ours(self, result: Any) -> None:
        if not self._agrees(result, 1e-5, 1e-13):
            raise SystemExit(f"midspan's result for {self.case.name} is wrong")

    def check_rival(self, rival: Contender, result: Any) -> None:
        """Loose: it only proves that the rival was asked for the same thing."""
        if not self._agrees(self._in_our_form(rival.name, result), 0.02, 0.02 * self.exact.max()):
            raise SystemExit(f"{rival.name}'s result for {self.case.name} is not the one asked for")

    def _in_our_form(self, name: str, result: Any) -> Any:
        """A peer is not charged for this: roots, fractions, and leaving out a row itself."""
        case = self.case
        squared = name.startswith("faiss") and case.metric == "euclidean"
        if case.operator == "within":
            limits, _, j = result
            return np.repeat(np.arange(case.rows), np.diff(limits).astype(int)), j
        if case.operator == "nearest":
            found, indices = (np.asarray(part)[:, -case.k :] for part in result)
            found = 1 - found if case.metric == "cosine" else found
            return np.sqrt(abs(found)) if squared else found, indices
        if name.startswith("numkong") and case.metric == "hamming":
            return np.asarray(result) / case.columns
        return np.sqrt(abs(result)) if squared else result

    def rivals(self, threads: int) -> list[Contender]:
        """`threads` is for NumKong; the others' pools are limited from outside."""
        kinds = {"nearest": self._searches, "within": self._ranges}
        found = kinds.get(self.case.operator, partial(self._matrices, threads))()
        return [
            Contender(name, call, threaded=not name.startswith("scipy"))
            for name, call in found.items()
        ]

    def _cosines(self) -> tuple[Array, Array]:
        a = _unit_rows(self.a, self.case.metric)
        return a, a if self.b is None else _unit_rows(self.b, self.case.metric)

    def _matrices(self, threads: int) -> dict[str, Callable[[], Any]]:
        import faiss
        import numkong
        import torch

        case, metric, a, b = self.case, self.case.metric, self.a, self.others
        found: dict[str, Callable[[], Any]] = {}
        if metric in ("euclidean", "cityblock"):
            p = 2 if metric == "euclidean" else 1
            cdist = partial(torch.cdist, torch.from_numpy(a), torch.from_numpy(b), p)
            found["torch.cdist"] = cdist
            if p == 2 and case.terms <= _MOST_SLOW_TERMS:
                direct = "donot_use_mm_for_euclid_dist"
                found["torch.cdist direct"] = partial(cdist, compute_mode=direct)
        if case.batches:
            return found
        if case.operator == "pdist" and metric not in _OF_BOOLEANS:
            return {"scipy.pdist": partial(distance.pdist, a, metric)}
        if metric in _OF_BOOLEANS:
            symmetric = partial(getattr(numkong, f"{metric}s_symmetric"), threads=threads)
            return {
                "numkong.symmetric": lambda: symmetric(np.packbits(a, axis=1), dtype="uint1"),
                "scipy.pdist": partial(distance.pdist, a, metric),
            }

        def by_product() -> Array:
            first, second = self._cosines()
            products = first @ second.T
            return np.asarray(np.subtract(1, products, out=products))

        if metric == "cosine":
            found["BLAS sgemm"] = by_product
        else:
            kind = faiss.METRIC_L2 if metric == "euclidean" else faiss.METRIC_L1
            found["faiss.pairwise"] = partial(faiss.pairwise_distances, a, b, kind)
        if case.terms <= _MOST_SLOW_TERMS:
            found["scipy.cdist"] = partial(distance.cdist, a, b, metric)
            if metric != "cityblock":
                name = "angular" if metric == "cosine" else metric
                found["numkong.cdist"] = partial(
                    numkong.cdist, a, b, name, out_dtype="float32", threads=threads
                )
        return found

    def _searches(self) -> dict[str, Callable[[], Any]]:
        import faiss
        import torch

        k = self.case.k + (self.b is None)
        if self.case.metric == "cosine":
            return {"faiss.knn": lambda: faiss.knn(*self._cosines(), k, faiss.METRIC_INNER_PRODUCT)}
        a, b = torch.from_numpy(self.a), torch.from_numpy(self.others)

        def by_blocks() -> tuple[Any, ...]:
            blocks = a.split(max(_BLOCK // len(b), 1))
            parts = [torch.cdist(block, b).topk(k, largest=False) for block in blocks]
            return tuple(map(torch.cat, zip(*parts, strict=True)))

        return {"faiss.knn": partial(faiss.knn, self.a, self.others, k), "torch.topk": by_blocks}

    def _ranges(self) -> dict[str, Callable[[], Any]]:
        import faiss

        index = faiss.IndexFlatL2(self.case.columns)
        index.add(self.others)
        return {"faiss.range_search": partial(index.range_search, self.a, self.radius**2)}


CASES = [
    DistanceCase("cdist", 2048, 2048, 128, floor=0.8),
    DistanceCase("cdist", 2048, 2048, 128, "cosine", floor=0.8),
    DistanceCase("cdist", 2048, 2048, 128, "cityblock", floor=2.2),
    DistanceCase("cdist", 1, 200_000, 128, floor=2),
    DistanceCase("cdist", 16, 200_000, 128, floor=2),
    DistanceCase("cdist", 256, 256, 3, batches=64, floor=2.5),
    DistanceCase("cdist", 2048, None, 128, floor=1.2),
    DistanceCase("pdist", 2048, None, 128, "cosine", floor=15),
    DistanceCase("pdist", 2048, None, 128, "correlation", floor=15),
    DistanceCase("pdist", 2048, None, 128, "braycurtis", floor=12),
    DistanceCase("pdist", 2048, None, 128, "canberra"),
    DistanceCase("pdist", 2048, None, 1024, "hamming", floor=1.8),
    DistanceCase("pdist", 2048, None, 1024, "jaccard", floor=1.8),
    DistanceCase("nearest", 10_000, None, 128, k=10, floor=1.6),
    DistanceCase("nearest", 100, 200_000, 128, k=10, floor=1.1),
    DistanceCase("within", 10_000, None, 128, k=10),
]


def between() -> list[DistanceCase]:
    """One query, a few and thousands; 2 to 4,096 columns; k from 1 to 1,000; tight clusters."""
    found = []
    for columns in (2, 8, 32, 128, 768, 4096):
        stored = min(200_000, (1 << 24) // columns)
        for rows, others in (1, stored), (4, stored), (32, stored), (2000, 2000):
            found.append(DistanceCase("cdist", rows, others, columns))
            found.append(DistanceCase("nearest", rows, others, columns, k=10))
        found += [
            DistanceCase("cdist", stored, 8, columns),
            DistanceCase("cdist", 2000, 2000, columns, "cosine"),
            DistanceCase("cdist", 2000, 2000, columns, clusters=True),
            DistanceCase("nearest", 4000, None, columns, k=10),
            DistanceCase("nearest", 4000, None, columns, k=10, clusters=True),
            DistanceCase("within", 4000, None, columns, k=10),
        ]
    for k in (1, 10, 100, 1000):
        found += [
            DistanceCase("nearest", 1, 100_000, 64, k=k),
            DistanceCase("nearest", 100, 100_000, 64, k=k),
            DistanceCase("nearest", 100, 100_000, 64, "cosine", k=k),
            DistanceCase("nearest", 100, 100_000, 64, k=k, clusters=True),
            DistanceCase("nearest", 5000, None, 64, k=k),
            DistanceCase("within", 1000, 20_000, 64, k=k),
        ]
    return found

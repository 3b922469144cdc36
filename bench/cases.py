"""What is timed: a case describes one call and makes its data."""

from dataclasses import dataclass
from math import inf
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

FLOATS = ("float16", "bfloat16", "float32", "float64")
INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
PATTERNS = ("sorted", "reversed", "constant", "two-values", "organ-pipe", "periodic", "one-outlier")


def numpy_type(name: str) -> np.dtype[Any]:
    return np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


@dataclass(frozen=True)
class Case:
    operator: str  # pdist, median, nanmedian, or mean for the mean of the middles
    shape: tuple[int, ...]
    dtype: str = "float32"
    p: float = 2
    axis: int | None = None
    data: str = "random"  # or clusters, windows or one of PATTERNS
    floor: float | None = None  # the least acceptable ratio to the fastest exact peer
    against: str | None = None  # or to this peer

    @property
    def name(self) -> str:
        axis = "all" if self.axis is None else f"axis{self.axis}"
        parts = [self.operator, "x".join(map(str, self.shape)), self.dtype]
        parts.append(f"p{self.p:g}" if self.operator == "pdist" else axis)
        return "-".join(parts if self.data == "random" else [*parts, self.data])

    def make(self) -> Array:
        rng = np.random.default_rng(0)
        if self.data == "windows":
            count, width = self.shape
            series = random_values(rng, (count + width - 1,), self.dtype)
            return sliding_window_view(series, width, writeable=True)  # or PyTorch warns
        x = random_values(rng, self.shape, self.dtype)
        if self.data == "clusters":
            centres = random_values(rng, (8, self.shape[1]), self.dtype)
            x = (centres[rng.integers(8, size=len(x))] + 1e-3 * x).astype(x.dtype)
        elif self.data != "random":
            x = with_pattern(x, self.axis, self.data)
        if self.operator == "nanmedian":
            x[rng.random(self.shape, np.float32) < 0.1] = np.nan
        return x


def random_values(rng: np.random.Generator, shape: tuple[int, ...], dtype: str) -> Array:
    """Standard normal, or uniform over an integer type's range."""
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        return np.asarray(rng.integers(limits.min, limits.max, shape, numpy_type(dtype), True))
    if dtype == "float64":
        return rng.standard_normal(shape)
    return rng.standard_normal(shape, np.float32).astype(numpy_type(dtype), copy=False)


def exact_and_sortable(x: Array) -> Array:
    """The same values in a type that NumPy sorts quickly."""
    return x if x.itemsize > 2 else x.astype(np.float32)


def with_pattern(x: Array, axis: int | None, pattern: str) -> Array:
    """Rewrites every slice along the axis."""
    slices = x.reshape(-1) if axis is None else np.moveaxis(x, axis, -1)
    length = slices.shape[-1]
    if pattern in ("sorted", "reversed", "organ-pipe"):
        ordered = np.sort(exact_and_sortable(slices))
        if pattern == "organ-pipe":
            ordered = np.concatenate([ordered[..., ::2], ordered[..., 1::2][..., ::-1]], axis=-1)
        slices[...] = ordered[..., ::-1] if pattern == "reversed" else ordered
    elif pattern == "constant":
        slices[...] = 1
    elif pattern == "two-values":
        slices[...] = np.random.default_rng(1).integers(2, size=slices.shape, dtype=np.uint8)
    elif pattern == "periodic":
        slices[...] = slices[..., np.arange(length) % min(64, max(length // 4, 2))]
    else:
        largest = np.iinfo(x.dtype).max if x.dtype.kind in "iu" else ml_dtypes.finfo(x.dtype).max
        slices[...] = slices // 64 if x.dtype.kind in "iu" else slices
        slices[..., length // 3] = min(float(largest), 1e9)
    return x


CASES = [
    Case("pdist", (32, 16), floor=1.2),
    Case("pdist", (4096, 3), floor=5),
    Case("pdist", (4096, 16), floor=3),
    Case("pdist", (2048, 128), floor=3.5),
    Case("pdist", (2048, 128), data="clusters", floor=1.8),
    Case("pdist", (1024, 768), floor=4),
    Case("pdist", (32, 65535), floor=2),
    Case("pdist", (2048, 128), "float16", floor=3.5),
    Case("pdist", (2048, 128), "float64", floor=3),
    Case("pdist", (2048, 128), p=1, floor=2),
    Case("pdist", (2048, 128), p=inf, floor=2.5),
    Case("pdist", (2048, 128), p=0, floor=4),
    Case("pdist", (512, 128), p=3, floor=30),
    Case("pdist", (512, 128), p=0.5, floor=15),
    Case("pdist", (512, 128), p=1.7, floor=13),
    Case("median", (1000,), floor=1.5),
    Case("median", (2**24,), floor=10),
    Case("median", (2**24,), "float16", floor=40),
    Case("median", (2**24,), "uint8", floor=40),
    Case("median", (2**23,), "int64", floor=6),
    Case("median", (2**19, 9), axis=1, floor=8),
    Case("median", (2**17, 32), axis=1, floor=5),
    Case("median", (2**15, 128), axis=1, floor=4),
    Case("median", (4096, 1024), axis=1, floor=5),
    Case("median", (4096, 1024), "float16", axis=1, floor=15),
    Case("median", (4096, 1024), "int64", axis=1, floor=3),
    Case("median", (64, 65536), axis=1, floor=5),
    Case("median", (15, 512, 512), axis=0, floor=10),
    Case("median", (25, 512, 512), "uint8", axis=0, floor=30),
    Case("median", (101, 32768), axis=0, floor=5),
    Case("median", (4096, 1024), axis=0, floor=8),
]

# These stay out of the means, which compare one release with another on the cases above.
FURTHER_CASES = [Case("pdist", (256, 4096), floor=1.4, against="faiss.pairwise")]

# Each pair is a job and one of ten times the work.
TENFOLD = [
    (Case("pdist", (2048, 128)), Case("pdist", (6476, 128))),
    (Case("pdist", (32, 65535)), Case("pdist", (32, 655350))),
    (Case("median", (2**24,)), Case("median", (10 * 2**24,))),
    (Case("median", (4096, 1024), axis=1), Case("median", (40960, 1024), axis=1)),
]

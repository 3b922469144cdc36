from collections.abc import Sequence
from typing import (
    Any,
    Literal,
    Protocol,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
    TypedDict,
    overload,
    type_check_only,
)

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

@type_check_only
class _SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...

@type_check_only
class _Info(TypedDict):
    version: str
    isa: str
    threads: int

_Input: TypeAlias = ArrayLike | _SupportsDLPack
_Axes: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
_Ties: TypeAlias = Literal["first", "stable"]
_Method: TypeAlias = Literal[
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]
_Out: TypeAlias = NDArray[Any] | tuple[NDArray[Any], NDArray[np.int64]] | None

def info() -> _Info: ...
def pdist(
    x: _Input,
    p: SupportsFloat | str = 2.0,
    *,
    metric: str | None = None,
    squared: bool = False,
    propagate_nan: bool = False,
    start: SupportsIndex = 0,
    stop: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: NDArray[Any] | None = None,
    threads: SupportsIndex | None = None,
) -> NDArray[np.floating[Any]]: ...
def pdist_median(
    x: _Input,
    p: SupportsFloat | str = 2.0,
    *,
    metric: str | None = None,
    squared: bool = False,
    even: Literal["lower", "mean"] = "lower",
    threads: SupportsIndex | None = None,
) -> np.floating[Any]: ...
def cdist(
    a: _Input,
    b: _Input | None = None,
    p: SupportsFloat | str = 2.0,
    *,
    metric: str | None = None,
    squared: bool = False,
    propagate_nan: bool = False,
    dtype: DTypeLike | None = None,
    out: NDArray[Any] | None = None,
    threads: SupportsIndex | None = None,
) -> NDArray[np.floating[Any]]: ...
def nearest(
    a: _Input,
    b: _Input | None = None,
    k: SupportsIndex = 1,
    p: SupportsFloat | str = 2.0,
    *,
    metric: str | None = None,
    threads: SupportsIndex | None = None,
) -> tuple[NDArray[np.floating[Any]], NDArray[np.int64]]: ...
def within(
    a: _Input,
    b: _Input | None = None,
    p: SupportsFloat | str = 2.0,
    *,
    radius: SupportsFloat,
    metric: str | None = None,
    threads: SupportsIndex | None = None,
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.floating[Any]]]: ...

# A selection gives an array, or a NumPy scalar if no axis is left, which only Any describes.
@overload
def median(
    x: _Input,
    axis: SupportsIndex | None = None,
    *,
    keepdims: bool = False,
    even: Literal["lower"] = "lower",
    return_indices: Literal[True],
    ties: _Ties = "first",
    where: _Input | None = None,
    out: _Out = None,
    threads: SupportsIndex | None = None,
) -> tuple[Any, Any]: ...
@overload
def median(
    x: _Input,
    axis: _Axes = None,
    *,
    keepdims: bool = False,
    even: Literal["lower", "mean"] = "lower",
    return_indices: bool = False,
    ties: _Ties = "first",
    where: _Input | None = None,
    out: _Out = None,
    threads: SupportsIndex | None = None,
) -> Any: ...

nanmedian = median

def quantile(
    x: _Input,
    q: _Input,
    axis: _Axes = None,
    *,
    method: _Method = "linear",
    keepdims: bool = False,
    where: _Input | None = None,
    out: NDArray[Any] | None = None,
    threads: SupportsIndex | None = None,
) -> Any: ...

nanquantile = quantile

def mad(
    x: _Input,
    axis: _Axes = None,
    *,
    scale: SupportsFloat | Literal["normal"] = 1.0,
    keepdims: bool = False,
    where: _Input | None = None,
    threads: SupportsIndex | None = None,
) -> Any: ...

nanmad = mad

@overload
def kthvalue(
    x: _Input,
    k: SupportsIndex,
    axis: SupportsIndex | None = None,
    *,
    keepdims: bool = False,
    return_indices: Literal[True],
    ties: _Ties = "first",
    threads: SupportsIndex | None = None,
) -> tuple[Any, Any]: ...
@overload
def kthvalue(
    x: _Input,
    k: SupportsIndex,
    axis: _Axes = None,
    *,
    keepdims: bool = False,
    return_indices: bool = False,
    ties: _Ties = "first",
    threads: SupportsIndex | None = None,
) -> Any: ...
def median_filter(
    x: _Input,
    size: SupportsIndex | Sequence[SupportsIndex],
    *,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] = "reflect",
    cval: SupportsFloat = 0,
    out: NDArray[Any] | None = None,
    threads: SupportsIndex | None = None,
) -> NDArray[Any]: ...
def rolling_median(
    x: _Input,
    window: SupportsIndex,
    axis: SupportsIndex = -1,
    *,
    min_count: SupportsIndex | None = None,
    center: bool = False,
    out: NDArray[Any] | None = None,
    threads: SupportsIndex | None = None,
) -> NDArray[np.floating[Any]]: ...

# For midspan.torch: a dense CPU tensor, or a NumPy array. A function that gives Any returns
# NotImplemented for arguments that it leaves to PyTorch.
_Tensor: TypeAlias = object

# Takes the midspan_dtype for each of PyTorch's types, and DLPack's capsule if there is one.
def _use_tensor_types(
    codes: dict[Any, int], int64: object, exchange: object, maker: bytes, /
) -> None: ...
def _strided_pdist(x: _Tensor, p: float, threads: int, /) -> Any: ...
def _strided_pdist_range(
    x: _Tensor, p: float, start: int, out: _Tensor, threads: int, /
) -> None: ...
def _strided_pdist_backward(
    x: _Tensor, p: float, grad: _Tensor, distances: _Tensor | None, out: _Tensor, threads: int, /
) -> None: ...
def _strided_pdist_median(x: _Tensor, p: float, out: _Tensor, threads: int, /) -> None: ...
def _strided_cdist(a: _Tensor, b: _Tensor, p: float, threads: int, /) -> Any: ...
def _strided_cdist_backward(
    a: _Tensor,
    b: _Tensor,
    p: float,
    grad: _Tensor,
    distances: _Tensor | None,
    out_a: _Tensor | None,
    out_b: _Tensor | None,
    threads: int,
    /,
) -> None: ...
def _strided_median(x: _Tensor, skip_nan: bool, threads: int, /) -> Any: ...

# With no k, or one of 0 in the second, these ask for the median.
def _strided_select(
    x: _Tensor, k: int | None, dim: int, keepdim: bool, skip_nan: bool, threads: int, /
) -> Any: ...
def _strided_select_into(
    x: _Tensor, k: int, dim: int, skip_nan: bool, values: _Tensor, indices: _Tensor, threads: int, /
) -> Any: ...

# q is contiguous float64, and its length leads the shape of the values and the indices.
def _strided_quantile(
    x: _Tensor,
    q: _Tensor,
    method: str,
    skip_nan: bool,
    axis: int | None,
    values: _Tensor,
    threads: int,
    indices: _Tensor = ...,
    counts: _Tensor = ...,
    /,
) -> None: ...

# The quantile of `count` values lies at this rank, and this fraction of the way to the next.
def _quantile_rank(q: float, method: str, count: int, /) -> tuple[int, float]: ...

# The selection's counting pass: how many keys are below `low`, and how many up to `high` it put in
# `kept`. None if there is a NaN.
def _count_keys(
    values: NDArray[Any], low: int, high: int, kept: NDArray[Any], /
) -> tuple[int, int] | None: ...

# The bits, as a signed integer, of the element of this array's type that has the key.
def _bits_of_key(values: NDArray[Any], key: int, /) -> int: ...

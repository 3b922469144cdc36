"""The calls into the library for cdist and pdist_median, and the tests of what they take."""

import torch
from torch import Size, Tensor, empty, get_num_threads

from midspan import _core
from midspan.torch._compat import untraced
from midspan.torch._kernels import _CPU, _FLOAT_TYPES, _MAX_RANK, pair_count, usable

# The distances that the median's gradient looks through at a time.
_TILE = 1 << 22


def cdist_shape(x1: Tensor, x2: Tensor) -> tuple[int, ...]:
    (*first, rows, _), (*second, others, _) = x1.shape, x2.shape
    # broadcast_shapes takes longer than a small call.
    differ = first and second and first != second
    return (*(torch.broadcast_shapes(first, second) if differ else first or second), rows, others)


def _broadcast(shape1: Size, shape2: Size) -> bool:
    axes = range(-min(len(shape1), len(shape2)), -2)
    return all(shape1[i] == shape2[i] or shape1[i] == 1 or shape2[i] == 1 for i in axes)


def takes_cdist(x1: Tensor, x2: Tensor, p: float) -> bool:
    dtype, shape1, shape2 = x1.dtype, x1.shape, x2.shape
    return (
        dtype in _FLOAT_TYPES
        and x2.dtype == dtype
        and 2 <= len(shape1) <= _MAX_RANK
        and 2 <= len(shape2) <= _MAX_RANK
        and p >= 0
        and shape1[-1] == shape2[-1]
        and (len(shape2) == 2 or _broadcast(shape1, shape2))
    )


def takes_cdist_backward(grad: Tensor, x1: Tensor, x2: Tensor, p: float) -> bool:
    return takes_cdist(x1, x2, p) and grad.dtype == x1.dtype and grad.shape == cdist_shape(x1, x2)


@untraced
def cdist(x1: Tensor, x2: Tensor, p: float) -> Tensor:
    return _core._strided_cdist(x1, x2, p, get_num_threads())


def empty_gradient(grad: Tensor, x: Tensor, wanted: bool) -> Tensor:
    """It has the whole batch's shape, even if x is broadcast."""
    return x.new_empty(size=(*grad.shape[:-2], *x.shape[-2:]) if wanted else (0,))


@untraced
def cdist_backward(
    grad: Tensor,
    x1: Tensor,
    x2: Tensor,
    p: float,
    distances: Tensor | None,
    for_x1: bool,
    for_x2: bool,
) -> tuple[Tensor, Tensor]:
    first, second = empty_gradient(grad, x1, for_x1), empty_gradient(grad, x2, for_x2)
    outs = first if for_x1 else None, second if for_x2 else None
    known = usable(distances, grad)
    _core._strided_cdist_backward(x1, x2, p, grad, known, *outs, get_num_threads())
    return first, second


@untraced
def pdist_median(x: Tensor, p: float) -> Tensor:
    out = empty(size=(), dtype=x.dtype, device=_CPU)
    _core._strided_pdist_median(x, p, out, get_num_threads())
    return out


@untraced
def pdist_median_backward(grad: Tensor, x: Tensor, p: float, median: Tensor) -> Tensor:
    """Finds the pairs at the median again, as a distance has the same bits in any range."""
    wide = torch.promote_types(x.dtype, torch.float32)
    slopes = torch.zeros(x.shape, dtype=wide, device=_CPU)
    rows, pairs, ties = len(x), pair_count(x), 0
    numbers = torch.arange(rows, device=_CPU)
    row_starts = numbers * (2 * rows - numbers - 1) // 2
    tile = empty(min(_TILE, pairs), dtype=x.dtype, device=_CPU)
    for start in range(0, pairs, _TILE):
        found = tile[: pairs - start]
        _core._strided_pdist_range(x, p, start, found, get_num_threads())
        entries = start + (found.isnan() if median.isnan() else found == median).nonzero()[:, 0]
        if not len(entries):
            continue
        ties += len(entries)
        i = torch.searchsorted(row_starts, entries, right=True) - 1
        j = entries - row_starts[i] + i + 1
        (i, i_places), (j, j_places) = i.unique(return_inverse=True), j.unique(return_inverse=True)
        tied = torch.zeros(len(i), len(j), dtype=wide, device=_CPU)
        tied[i_places, j_places] = 1
        first, second = cdist_backward(tied, x[i].to(wide), x[j].to(wide), p, None, True, True)
        slopes[i] += first
        slopes[j] += second
    return torch.where(slopes == 0, 0, slopes / ties * grad).to(x.dtype)

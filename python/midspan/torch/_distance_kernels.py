"""The calls into the library for cdist and pdist_median, and the tests of what they take."""

import torch
from torch import Size, Tensor, empty, get_num_threads

from midspan import _core
from midspan.torch._compat import untraced
from midspan.torch._kernels import _CPU, _FLOAT_TYPES, _MAX_RANK, _view, pair_count

# The distances that the median's gradient looks through at a time.
_TILE = 1 << 22


def batch_shape(x1: Tensor, x2: Tensor) -> tuple[int, ...]:
    first, second = x1.shape[:-2], x2.shape[:-2]
    return tuple(torch.broadcast_shapes(first, second) if first and second else first or second)


def cdist_shape(x1: Tensor, x2: Tensor) -> tuple[int, ...]:
    return (*batch_shape(x1, x2), x1.shape[-2], x2.shape[-2])


def _broadcast(first: Size, second: Size) -> bool:
    axes = range(-min(len(first), len(second)), 0)
    return all(first[i] == second[i] or first[i] == 1 or second[i] == 1 for i in axes)


def takes_cdist(x1: Tensor, x2: Tensor, p: float) -> bool:
    return (
        x1.dtype in _FLOAT_TYPES
        and x2.dtype == x1.dtype
        and 2 <= x1.ndim <= _MAX_RANK
        and 2 <= x2.ndim <= _MAX_RANK
        and p >= 0
        and x1.shape[-1] == x2.shape[-1]
        and _broadcast(x1.shape[:-2], x2.shape[:-2])
    )


def takes_cdist_backward(grad: Tensor, x1: Tensor, x2: Tensor, p: float) -> bool:
    return takes_cdist(x1, x2, p) and grad.dtype == x1.dtype and grad.shape == cdist_shape(x1, x2)


@untraced
def cdist(x1: Tensor, x2: Tensor, p: float) -> Tensor:
    out = empty(cdist_shape(x1, x2), dtype=x1.dtype, device=_CPU)
    _core._strided_cdist(_view(x1), _view(x2), p, _view(out), get_num_threads())
    return out


def empty_gradient(grad: Tensor, x: Tensor, wanted: bool) -> Tensor:
    """It has the whole batch's shape, even if x is broadcast."""
    return x.new_empty((*grad.shape[:-2], *x.shape[-2:]) if wanted else (0,))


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
    given = None
    if distances is not None and (distances.shape, distances.dtype) == (grad.shape, x1.dtype):
        given = _view(distances)
    outs = _view(first) if for_x1 else None, _view(second) if for_x2 else None
    threads = get_num_threads()
    _core._strided_cdist_backward(_view(x1), _view(x2), p, _view(grad), given, *outs, threads)
    return first, second


@untraced
def pdist_median(x: Tensor, p: float) -> Tensor:
    out = empty((), dtype=x.dtype, device=_CPU)
    _core._strided_pdist_median(_view(x), p, _view(out), get_num_threads())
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
        _core._strided_pdist(_view(x), p, _view(found), get_num_threads(), start)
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

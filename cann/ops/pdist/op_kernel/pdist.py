"""Pdist in PyPTO, for the vector cores of Atlas A2 and A3.

A tile is EDGE x EDGE pairs. It loads its 2 * EDGE rows a chunk of columns at a time, and takes each
row against all its partners. N and M are dynamic; the type and p are compiled in.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pypto
import torch

# A tile's differences take 32 KiB, so that a step's operands and result fit in the 192 KiB buffer.
EDGE = 8
CHUNK = 128

# Beyond these bounds p no longer changes a float32 result, but it or 1 / p would leave the range.
LOWEST_P = 2.0**-20
HIGHEST_P = 2.0**30

Term = Callable[[pypto.Tensor, pypto.Tensor], pypto.Tensor]


@dataclass
class Tile:
    """The pairs of `height` rows from `i` with `width` rows from `j`."""

    x: pypto.Tensor
    i: pypto.SymbolicScalar
    j: pypto.SymbolicScalar
    height: pypto.SymbolicScalar
    width: pypto.SymbolicScalar

    def valid(self, results: pypto.Tensor) -> pypto.Tensor:
        """A tensor loses its valid shape on the way into a loop, or out of one."""
        return pypto.view(
            results, [EDGE, EDGE, 1], [0, 0, 0], valid_shape=[self.height, self.width, 1]
        )

    def chunk(self, column: pypto.SymbolicScalar) -> tuple[pypto.Tensor, pypto.Tensor]:
        """Both sets of rows in float32, shaped to broadcast against each other."""
        columns = (self.x.shape[1] - column).min(CHUNK)

        def load(first: pypto.SymbolicScalar, count: pypto.SymbolicScalar) -> pypto.Tensor:
            rows = pypto.view(self.x, [EDGE, CHUNK], [first, column], valid_shape=[count, columns])
            return pypto.cast(rows, pypto.DT_FP32)

        pypto.set_vec_tile_shapes(EDGE, CHUNK)
        a, b = load(self.i, self.height), load(self.j, self.width)
        a = pypto.reshape(a, [EDGE, 1, CHUNK], valid_shape=[self.height, 1, columns])
        b = pypto.reshape(b, [1, EDGE, CHUNK], valid_shape=[1, self.width, columns])
        pypto.set_vec_tile_shapes(EDGE, EDGE, CHUNK)
        return a, b

    def fold(self, term: Term, reduce: Any, combine: Term) -> pypto.Tensor:
        pypto.set_vec_tile_shapes(EDGE, EDGE, CHUNK)
        totals = pypto.full([EDGE, EDGE, 1], 0.0, pypto.DT_FP32)
        for column in pypto.loop(0, self.x.shape[1], CHUNK):
            part = reduce(term(*self.chunk(column)), 2, keepdim=True)
            totals[:] = combine(self.valid(totals), part)
        return self.valid(totals)

    def total(self, term: Term) -> pypto.Tensor:
        return self.fold(term, pypto.sum, pypto.add)

    def largest(self, term: Term) -> pypto.Tensor:
        return self.fold(term, pypto.amax, pypto.maximum)


def _gap(a: pypto.Tensor, b: pypto.Tensor) -> pypto.Tensor:
    return pypto.abs(a - b)


def _gap_or_zero(a: pypto.Tensor, b: pypto.Tensor) -> pypto.Tensor:
    gap = _gap(a, b)
    return pypto.where(pypto.eq(gap, gap), gap, 0.0)


def _unequal(a: pypto.Tensor, b: pypto.Tensor) -> pypto.Tensor:
    return pypto.where(pypto.eq(a, b), 0.0, 1.0)


def _square(value: pypto.Tensor) -> pypto.Tensor:
    return value * value


def _distances(tile: Tile, p: float) -> pypto.Tensor:
    if p == 0:
        return tile.total(_unequal)
    if p == 1:
        return tile.total(_gap)
    if p == math.inf:
        return tile.largest(_gap_or_zero)
    if p == 2 and tile.x.dtype == pypto.DT_FP16:  # whose squares stay within float32's range
        return pypto.sqrt(tile.total(lambda a, b: _square(a - b)))

    # In units of a pair's largest difference, its powers sum to between 1 and M. If that difference
    # is 0, inf or NaN, so is the distance, in any unit.
    largest = tile.largest(_gap)
    units = pypto.where(pypto.eq(pypto.log(largest) * 0.0, 0.0), largest, 1.0)
    if p == 2:
        squares = tile.total(lambda a, b: _square((a - b) / tile.valid(units)))
        return tile.valid(units) * pypto.sqrt(squares)

    p = min(max(p, LOWEST_P), HIGHEST_P)

    def power(a: pypto.Tensor, b: pypto.Tensor) -> pypto.Tensor:
        if p < 1:  # where a quotient that underflows may still have a power that counts
            return pypto.exp((pypto.log(_gap(a, b)) - pypto.log(tile.valid(units))) * p)
        return pypto.exp(pypto.log(_gap(a, b) / tile.valid(units)) * p)

    # The root may overflow where the distance does not, so it is applied in thirds.
    third = pypto.exp(pypto.log(tile.total(power)) * (1 / (3 * p)))
    return tile.valid(units) * third * third * third


def pdist_kernel(x: pypto.Tensor, y: pypto.Tensor, p: float) -> None:
    """Traces the distances between the rows of x, of shape (N, M), into y, of N(N-1)/2."""
    n = x.shape[0]
    for top in pypto.loop(0, n - 1, EDGE):
        for left in pypto.loop(top + 1, n, EDGE):
            tile = Tile(x, top, left, (n - 1 - top).min(EDGE), (n - left).min(EDGE))
            distances = _distances(tile, p)
            for i in pypto.loop(top, top + tile.height):
                # On the diagonal, a row's partners start inside the tile.
                j = left.max(i + 1)
                count = left + tile.width - j
                row = pypto.view(
                    distances, [1, EDGE, 1], [i - top, j - left, 0], valid_shape=[1, count, 1]
                )
                row = pypto.reshape(row, [EDGE], valid_shape=[count])
                pypto.set_vec_tile_shapes(2 * EDGE)
                pypto.assemble(pypto.cast(row, y.dtype), [i * (2 * n - i - 1) // 2 + j - i - 1], y)


# The front end evaluates the annotations, and refuses one of the result, even None. It compiles
# once for each type and each p.
Rows: Any = pypto.Tensor([pypto.DYNAMIC, pypto.DYNAMIC])
Distances: Any = pypto.Tensor([pypto.DYNAMIC])


def _entry(x: Rows, y: Distances, p: float):  # type: ignore[no-untyped-def]  # noqa: ANN202
    pdist_kernel(x, y, p)


launch = pypto.frontend.jit(_entry)


def pdist(x: torch.Tensor, p: float = 2.0) -> torch.Tensor:
    """As torch.pdist, for a float16 or float32 matrix on an NPU, with no gradient."""
    if x.dtype not in (torch.float16, torch.float32):
        raise TypeError(f"x has type {x.dtype}; it must be float16 or float32")
    if x.dim() != 2:
        raise ValueError(f"x has rank {x.dim()}; it must have rank 2")
    if not p >= 0:
        raise ValueError("p must not be negative or NaN")
    # Given anything else, PyPTO would simulate the kernel's timing and leave y as it is.
    if x.device.type != "npu":
        raise ValueError(f"x is on {x.device}; it must be on an NPU")
    y = x.new_zeros(math.comb(x.shape[0], 2))
    if y.numel() and x.numel():
        launch(x.detach().contiguous(), y, float(p))
    return y

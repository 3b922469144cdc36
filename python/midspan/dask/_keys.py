"""The library's keys: integers that order as the values do, so one search serves every type."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from midspan import _core

# Small enough that a block stays in the cache while each bracket counts it.
BLOCK = 1 << 17
# What the library needs after the last key, in bytes.
_SLACK = 256


def find_nan(values: NDArray[Any]) -> NDArray[np.bool_]:
    with np.errstate(invalid="ignore"):
        found: NDArray[np.bool_] = np.isnan(values)
    return found


def without_nan(values: NDArray[Any]) -> NDArray[Any]:
    found = find_nan(values)
    return values[~found] if found.any() else values


class KeyFormat:
    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype if dtype.isnative else dtype.newbyteorder()
        self.is_float = dtype.kind not in "biumM"
        self.integer = np.dtype(f"i{dtype.itemsize}")
        self.is_time = dtype.kind in "mM"
        self._counted = self.integer if self.is_time else self.dtype
        limits = np.iinfo(self.integer)
        self.lowest, self.highest = int(limits.min), int(limits.max)

    def blocks(self, values: NDArray[Any]) -> Iterator[NDArray[Any]]:
        """The values in row-major order. A block is valid until the next is asked for."""
        stored = self.integer if values.dtype.isnative else self.integer.newbyteorder()
        contiguous: Any = ["readonly", "contig"]  # NumPy's stubs misspell the second.
        blocks: Any = np.nditer(
            values.view(stored),
            flags=["external_loop", "buffered", "zerosize_ok"],
            op_flags=[contiguous],
            op_dtypes=[self.integer],
            order="C",
            buffersize=BLOCK,
        )
        return (bits.view(self.dtype) for bits in blocks)

    def room(self, size: int) -> NDArray[Any]:
        return np.empty(size + _SLACK, self.integer)

    def count(
        self, block: NDArray[Any], low: int, high: int, room: NDArray[Any]
    ) -> tuple[int, NDArray[Any]] | None:
        """How many keys are below `low`, and those up to `high`; or None if there is a NaN."""
        if self.is_time and find_nan(block).any():
            return None
        census = _core._count_keys(block.view(self._counted), low, high, room)
        return None if census is None else (census[0], room[: census[1]].copy())

    def keys(self, values: NDArray[Any]) -> NDArray[Any]:
        """The keys of a sample, without its NaNs."""
        block = without_nan(np.ascontiguousarray(values, self.dtype))
        counted = self.count(block, self.lowest, self.highest, self.room(block.size))
        assert counted is not None
        return counted[1]

    def bits_of_key(self, key: int) -> int:
        return _core._bits_of_key(np.empty(0, self._counted), key)

    def values(self, bits: list[int]) -> NDArray[Any]:
        return np.array(bits, self.integer).view(self.dtype)

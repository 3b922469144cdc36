"""One round of the search: what a task reports about its values, and how reports add up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from midspan.dask._keys import BLOCK, KeyFormat, find_nan

# A tally has at most 2**BITS_PER_ROUND entries, so a round settles that many bits of the answer.
BITS_PER_ROUND = 16
_MOST_PENDING = 1 << 17


class Bracket(NamedTuple):
    """The keys from low to high, both included."""

    low: int
    high: int

    @property
    def bin_shift(self) -> int:
        return max((self.high - self.low).bit_length() - BITS_PER_ROUND, 0)


@dataclass(frozen=True)
class Tally:
    """counts[i] keys have (key - low) >> shift == bins[i]. The shift is 0 while the keys fit."""

    shift: int
    bins: NDArray[Any]
    counts: NDArray[Any]


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(np.min_scalar_type(array.max(initial=0)))


def _add_tallies(bracket: Bracket, tallies: Sequence[Tally]) -> Tally:
    shift = max(tally.shift for tally in tallies)
    bins = np.concatenate([t.bins.astype(np.uint64) >> np.uint64(shift - t.shift) for t in tallies])
    counts = np.concatenate([tally.counts.astype(np.int64) for tally in tallies])
    if bins.size:
        order = bins.argsort(kind="stable")  # Merges the sorted runs.
        bins = bins[order]
        starts = np.flatnonzero(np.concatenate([[True], bins[1:] != bins[:-1]]))
        bins, counts = bins[starts], np.add.reduceat(counts[order], starts)
    if bins.size > 1 << BITS_PER_ROUND:
        coarse = Tally(bracket.bin_shift, bins >> np.uint64(bracket.bin_shift), counts)
        return _add_tallies(bracket, [coarse])
    return Tally(shift, _narrowed(bins), _narrowed(counts))


class _Counter:
    """Adds up the keys below a bracket and tallies those inside, in bounded memory."""

    def __init__(self, bracket: Bracket) -> None:
        self.bracket = bracket
        self.below = 0
        self._tally = Tally(0, np.empty(0, np.uint8), np.empty(0, np.uint8))
        self._pending: list[NDArray[Any]] = []
        self._pending_size = 0

    def add(self, below: int, inside: NDArray[Any]) -> None:
        self.below += below
        self._pending.append(inside)
        self._pending_size += inside.size
        if self._pending_size >= _MOST_PENDING:
            self.tally()

    def tally(self) -> Tally:
        if self._pending_size:
            # Arithmetic modulo 2**64 gives the right offset even where it overflows a signed key.
            offsets = np.concatenate(self._pending).astype(np.uint64)
            offsets -= np.uint64(self.bracket.low % 2**64)
            offsets >>= np.uint64(self._tally.shift)
            new = Tally(self._tally.shift, *np.unique(offsets, return_counts=True))
            self._tally = _add_tallies(self.bracket, [self._tally, new])
        self._pending, self._pending_size = [], 0
        return self._tally


class Sighting(NamedTuple):
    """A NaN or a zero. One machine returns the bits of the first, so the search does too."""

    # For each axis, the chunk and the index in it: row-major order without any chunk's size.
    position: tuple[tuple[int, int], ...]
    bits: int


@dataclass
class Report:
    size: int = 0
    skipped: int = 0  # of those, the NaNs that were left out
    first_nan: Sighting | None = None
    first_zero: Sighting | None = None
    below: dict[Bracket, int] = field(default_factory=dict)
    inside: dict[Bracket, Tally] = field(default_factory=dict)

    @property
    def deciding_nan(self) -> Sighting | None:
        """The first NaN, unless they are left out."""
        return None if self.skipped else self.first_nan


def scan(
    parts: Iterable[NDArray[Any]],
    index: tuple[int, ...],
    shape: tuple[int, ...],
    form: KeyFormat,
    brackets: Iterable[Bracket],
    skip_nan: bool = False,
) -> Report:
    """Reports on the chunk at `index`, of `shape`, whose values come in consecutive parts."""
    report = Report()
    counters = [_Counter(bracket) for bracket in set(brackets)]

    def first(found: NDArray[np.bool_], block: NDArray[Any]) -> Sighting:
        offset = int(found.argmax())
        within = map(int, np.unravel_index(report.size + offset, shape))
        bits = int(block.view(form.integer)[offset])
        return Sighting(tuple(zip(index, within, strict=True)), bits)

    # Distributed workers return freed memory at once, so a fresh temporary costs page faults.
    room = form.room(BLOCK)
    for block in (block for part in parts for block in form.blocks(part)):
        numbers = block
        if skip_nan and (nans := find_nan(block)).any():
            report.first_nan = report.first_nan or first(nans, block)
            numbers = block[~nans]
            report.skipped += block.size - numbers.size
        for counter in counters:
            counted = form.count(numbers, *counter.bracket, room)
            if counted is None:
                return Report(first_nan=first(find_nan(block), block))
            counter.add(*counted)
            if form.is_float and report.first_zero is None and not counted[1].all():
                # Without its sign bit, a zero has no bits.
                report.first_zero = first(block.view(form.integer) << 1 == 0, block)
        report.size += block.size
    report.below = {counter.bracket: counter.below for counter in counters}
    report.inside = {counter.bracket: counter.tally() for counter in counters}
    return report


def add_reports(reports: Sequence[Report]) -> Report:
    if nans := [report.deciding_nan for report in reports if report.deciding_nan]:
        return Report(first_nan=min(nans))
    total = Report(
        size=sum(report.size for report in reports),
        skipped=sum(report.skipped for report in reports),
        first_nan=min((r.first_nan for r in reports if r.first_nan), default=None),
        first_zero=min((r.first_zero for r in reports if r.first_zero), default=None),
    )
    for bracket in reports[0].below:
        total.below[bracket] = sum(report.below[bracket] for report in reports)
        total.inside[bracket] = _add_tallies(bracket, [r.inside[bracket] for r in reports])
    return total

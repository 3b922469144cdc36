"""An exact median of values that lie in many tasks, as a graph with a fixed number of rounds.

A sample gives the first bracket. Each round then narrows a bracket about each middle, until a tally
is exact. The rounds after that, which the worst case needs, read nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from dask.base import tokenize

import midspan
from midspan.dask._keys import KeyFormat
from midspan.dask._tally import BITS_PER_ROUND, Bracket, Report, add_reports

Even: TypeAlias = Literal["lower", "mean"]
Graph: TypeAlias = dict[Any, Any]
# A function of (data, brackets), and the key of its data.
Scanner: TypeAlias = tuple[Callable[[Any, Sequence[Bracket]], Report], Any]

# Half the first bracket, in standard errors of the sample's median. A miss costs a round or two.
MARGIN = 4.0
_FAN_IN = 8
# The distributed scheduler times tasks by their name's prefix. It takes half a second for one it
# has not seen, and would move chunks to spread such work, so every task that reads one shares this.
SCAN_PREFIX = "midspan-scan-"


@dataclass(frozen=True)
class Search:
    form: KeyFormat
    even: Even
    # One for the lower middle, and for a mean one for the upper.
    brackets: tuple[Bracket, ...]
    # Once it is over, the bits of the middles: none for an empty input.
    middles: list[int] | None = None


def begin(form: KeyFormat, even: Even, low: int, high: int) -> Search:
    low, high = (min(max(key, form.lowest), form.highest) for key in (low, high))
    return Search(form, even, (Bracket(low, high),) * (2 if even == "mean" else 1))


def _narrow(form: KeyFormat, bracket: Bracket, report: Report, rank: int) -> tuple[Bracket, bool]:
    """A bracket that holds the key of this rank, and whether it is that key alone."""
    tally = report.inside[bracket]
    rank -= report.below[bracket]
    if rank < 0:
        return Bracket(form.lowest, bracket.low - 1), False
    entry = int(np.searchsorted(tally.counts.cumsum(dtype=np.int64), rank, side="right"))
    if entry == tally.bins.size:
        return Bracket(bracket.high + 1, form.highest), False
    low = bracket.low + (int(tally.bins[entry]) << tally.shift)
    return Bracket(low, min(low + (1 << tally.shift) - 1, bracket.high)), tally.shift == 0


def _advance(search: Search, reports: Sequence[Report]) -> Search:
    if search.middles is not None:
        return search
    form, even, report = search.form, search.even, add_reports(reports)
    if report.first_nan:
        return Search(form, even, (), [report.first_nan.bits])
    if report.size == 0:
        return Search(form, even, (), [])
    ranks = (report.size - 1) // 2, report.size // 2
    steps = [_narrow(form, b, report, r) for b, r in zip(search.brackets, ranks, strict=False)]
    if not all(exact for _, exact in steps):
        return Search(form, even, tuple(bracket for bracket, _ in steps))
    zero = report.first_zero
    bits = [zero.bits if zero and b.low == 0 else form.bits_of_key(b.low) for b, _ in steps]
    return Search(form, even, (), bits)


def _scan(scanner: Callable[..., Report], data: Any, search: Search) -> Report:
    return scanner(data, search.brackets) if search.middles is None else Report()


def result(search: Search, axis: int | None = None, ndim: int = 0) -> Any:
    """The median as a chunk of one value. The library itself takes the mean, or refuses."""
    if search.middles is None:
        raise RuntimeError(
            "the values changed between rounds of the median: a chunk must be the same when it is "
            "computed again, and workers with different processors need the same MIDSPAN_ISA"
        )
    middles = search.form.values(search.middles)
    value = midspan.median(middles, axis, keepdims=True, even=search.even, threads=1)
    return value.reshape((1,) * ndim)[()]


def _hand_on(search: Search, _beside: Any = None) -> Search:
    return search


def _deliver(graph: Graph, search: str, places: Sequence[Any]) -> list[Any]:
    """Keys of copies of the Search, each on the worker that holds one of `places`.

    A task may go to any worker with one of its inputs, and slow ones are spread over those. These
    are too quick for that, as the first shows the scheduler, and leave each scan a single choice.
    """
    name = "midspan-deliver-" + tokenize(search)
    graph[name] = (_hand_on, search)
    graph.update({(name, i): (_hand_on, name, place) for i, place in enumerate(places)})
    return [(name, i) for i in range(len(places))]


def add_rounds(graph: Graph, search: str, form: KeyFormat, scanners: Sequence[Scanner]) -> str:
    """Adds the rounds that follow the Search at key `search`, and returns the last one's key."""
    places = [data for _, data in scanners]
    # Scanners that share their data are meant to spread.
    shared = len(set(places)) < len(places)
    # The sample's bracket may miss, and leave every bit to settle.
    for _ in range(1 + -(-8 * form.integer.itemsize // BITS_PER_ROUND)):
        token = tokenize(search)
        reports: list[Any] = [(SCAN_PREFIX + token, i) for i in range(len(scanners))]
        copies = [search] * len(places) if shared else _deliver(graph, search, places)
        for key, (scanner, data), copy in zip(reports, scanners, copies, strict=True):
            graph[key] = (partial(_scan, scanner), data, copy)
        while len(reports) > _FAN_IN:
            groups = [reports[i : i + _FAN_IN] for i in range(0, len(reports), _FAN_IN)]
            reports = [(f"midspan-add-{token}", len(groups), i) for i in range(len(groups))]
            graph.update(zip(reports, ((add_reports, group) for group in groups), strict=True))
        graph[f"midspan-narrow-{token}"] = (_advance, search, reports)
        search = f"midspan-narrow-{token}"
    return search

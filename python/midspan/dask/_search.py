"""Exact ranks of values that lie in many tasks, as a graph with a fixed number of rounds.

A sample gives the first brackets. Each round then narrows a bracket about each rank, until a tally
is exact. The rounds after that, which the worst case needs, read nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from dask.base import tokenize
from numpy.typing import NDArray

import midspan
from midspan import _core
from midspan.dask._keys import KeyFormat
from midspan.dask._tally import BITS_PER_ROUND, Bracket, Report, add_reports

Even: TypeAlias = Literal["lower", "mean"]
Graph: TypeAlias = dict[Any, Any]
# A function of (data, search), and the key of its data.
Scanner: TypeAlias = tuple[Callable[[Any, "Search"], Report], Any]

# Half the first bracket, in standard errors of the sample's quantile. A miss costs a round or two.
MARGIN = 4.0
_FAN_IN = 8
# The distributed scheduler times tasks by their name's prefix. It takes half a second for one it
# has not seen, and would move chunks to spread such work, so every task that reads one shares this.
SCAN_PREFIX = "midspan-scan-"


class Question(NamedTuple):
    q: tuple[float, ...]
    method: str
    skip_nan: bool = False

    def places(self, size: int) -> list[tuple[int, float]]:
        """Each quantile's rank, and how far it lies towards the next."""
        return [_core._quantile_rank(q, self.method, size) for q in self.q]


def middles(even: Even, skip_nan: bool = False) -> Question:
    return Question((0.5,), "midpoint" if even == "mean" else "lower", skip_nan)


@dataclass(frozen=True)
class Search:
    form: KeyFormat
    question: Question
    # Two for each quantile: one for its rank, and one for the next if it lies between them.
    brackets: tuple[Bracket, ...]
    # In a search among deviations, the two middles that they are measured from.
    centre: NDArray[Any] | None = None
    # Once it is over, the bits for each bracket (none for an empty input), and how many values
    # counted (none if the result is NaN).
    found: list[int] | None = None
    size: int = 0

    def neighbours(self) -> NDArray[Any]:
        """A row for each quantile, with the two values that it lies between."""
        if self.found is None:
            raise RuntimeError(
                "the values changed between rounds of the search: a chunk must be the same when it "
                "is computed again, and workers with different processors need the same MIDSPAN_ISA"
            )
        return self.form.values(self.found).reshape(len(self.question.q), -1)


def begin(form: KeyFormat, question: Question, *guesses: tuple[int, int]) -> Search:
    """Takes a range of keys for each quantile. Those that overlap are counted as one."""
    joined: list[Bracket] = []
    ranges = [Bracket(*(min(max(k, form.lowest), form.highest) for k in keys)) for keys in guesses]
    for low, high in sorted(ranges):
        if joined and low <= joined[-1].high:
            joined[-1] = Bracket(joined[-1].low, max(high, joined[-1].high))
        else:
            joined.append(Bracket(low, high))
    firsts = [next(each for each in joined if each.high >= low) for low, _ in ranges]
    return Search(form, question, tuple(first for first in firsts for _ in range(2)))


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
    if search.found is not None:
        return search
    form, report = search.form, add_reports(reports)
    size = report.size - report.skipped
    if size == 0:
        nan = [report.first_nan.bits] if report.first_nan else []
        return replace(search, found=nan * len(search.brackets))
    places = search.question.places(size)
    ranks = [each for rank, fraction in places for each in (rank, rank + (fraction > 0))]
    steps = [_narrow(form, b, report, r) for b, r in zip(search.brackets, ranks, strict=True)]
    if not all(exact for _, exact in steps):
        return replace(search, brackets=tuple(bracket for bracket, _ in steps))
    zero = report.first_zero
    bits = [zero.bits if zero and b.low == 0 else form.bits_of_key(b.low) for b, _ in steps]
    return replace(search, found=bits, size=size)


def _scan(scanner: Callable[[Any, Search], Report], data: Any, search: Search) -> Report:
    return scanner(data, search) if search.found is None else Report()


def median(search: Search, axis: int | None = None) -> Any:
    """The library itself takes the mean, or refuses an empty input."""
    even: Even = "mean" if search.question.method == "midpoint" else "lower"
    return midspan.median(search.neighbours()[0], axis, even=even, threads=1)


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

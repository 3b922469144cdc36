"""The suite for quantiles, the MAD and masks. A peer need not give midspan's last bits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

import midspan
from bench import machine
from bench.cases import Array, Case, exact_and_sortable, random_values
from bench.contenders import Contender
from bench.report import TIME, Column, Row, Table, mebibytes, named_times, ratio, seconds
from bench.timing import Referee

_STACK = (60, 512, 512)
_QUARTILES = (0.25, 0.5, 0.75)
_PERCENTILES = tuple(i / 100 for i in range(101))
_GAPS = 0.1  # the share of a case's values that are NaN or masked
# NumPy's nanquantile loops over the slices in Python, and would take many seconds on more.
_MOST_LOOPED_SLICES = 1 << 14


@dataclass(frozen=True)
class Statistic:
    operator: str  # quantile, nanquantile, mad, nanmad or masked-median
    shape: tuple[int, ...]
    axis: int | None = None
    q: tuple[float, ...] = (0.5,)
    dtype: str = "float32"
    floor: float | None = None

    @property
    def name(self) -> str:
        name = Case(self.operator, self.shape, self.dtype, axis=self.axis).name
        return f"{name}-{len(self.q)}q" if "quantile" in self.operator else name


CASES = [
    Statistic("quantile", (2**24,), q=(0.05, *_QUARTILES, 0.95), floor=3.5),
    Statistic("quantile", (4096, 1024), 1, _QUARTILES, floor=4),
    Statistic("nanquantile", _STACK, 0, _QUARTILES, floor=10),
    Statistic("masked-median", _STACK, 0, floor=10),
    Statistic("masked-median", _STACK, 0, dtype="uint16"),
    Statistic("mad", (4096, 1024), 1, floor=12),
    Statistic("nanmad", _STACK, 0, floor=20),
    Statistic("mad", (2**24,)),
    # However many they are, they cost no more than a sort.
    Statistic("quantile", (2**24,), q=_PERCENTILES, floor=1),
    Statistic("quantile", (4096, 1024), 1, _PERCENTILES, floor=1),
]


def _by_sorting(x: Array, q: tuple[float, ...], axis: int | None, counts: Any = None) -> Array:
    """Linear quantiles of the `counts` smallest values of each slice; by default of all."""
    ordered = np.moveaxis(np.sort(x, axis), axis or 0, 0)
    last = np.asarray(len(ordered) if counts is None else counts) - 1
    positions = np.reshape(q, (-1,) + (1,) * (ordered.ndim - 1)) * last
    lower = np.take_along_axis(ordered, positions.astype(int), 0)
    upper = np.take_along_axis(ordered, np.ceil(positions).astype(int), 0)
    return np.asarray(lower + (upper - lower) * (positions % 1))


def _without_nan(x: Array, q: tuple[float, ...], axis: int | None) -> Array:
    return _by_sorting(x, q, axis, np.count_nonzero(x == x, axis))


def _two_medians(median: Callable[..., Any], x: Array, axis: int | None) -> Any:
    centre = median(x, axis)
    return median(abs(x - (centre if axis is None else np.expand_dims(centre, axis))), axis)


def _middle_by_sorting(x: Array, axis: int | None, gaps: bool) -> Any:
    return (_without_nan if gaps else _by_sorting)(x, (0.5,), axis)[0].astype(x.dtype)


class _Problem:
    """A case's data, its contenders, and the answer that a full sort gives."""

    def __init__(self, case: Statistic) -> None:
        rng = np.random.default_rng(0)
        self.case, self.x = case, random_values(rng, case.shape, case.dtype)
        self.gaps = case.operator.startswith(("nan", "masked"))
        self.mask = rng.random(case.shape, np.float32) < _GAPS * self.gaps
        filled = exact_and_sortable(self.x).copy()
        filled[self.mask] = np.nan
        if case.operator.startswith("nan"):
            self.x = filled
        if "mad" in case.operator:
            self.exact = _two_medians(partial(_middle_by_sorting, gaps=True), filled, case.axis)
        else:
            self.exact = _without_nan(filled.astype(np.float64), case.q, case.axis)

    def ours(self, threads: int | None = None) -> Callable[[], Any]:
        case = self.case
        if case.operator == "masked-median":
            stack = np.ma.array(self.x, mask=self.mask)
            return partial(midspan.median, stack, case.axis, even="mean", threads=threads)
        q = [case.q] if "quantile" in case.operator else []
        return partial(getattr(midspan, case.operator), self.x, *q, case.axis, threads=threads)

    def _quantile_rivals(self) -> dict[str, Callable[[], Any]]:
        import polars as pl

        x, q, axis = self.x, self.case.q, self.case.axis
        found: dict[str, Callable[[], Any]] = {
            "numpy.sort": partial(_without_nan if self.gaps else _by_sorting, x, q, axis)
        }
        if not self.gaps:
            found["numpy.quantile"] = partial(np.quantile, x, q, axis)
        elif self.exact[0].size <= _MOST_LOOPED_SLICES:
            found["numpy.nanquantile"] = partial(np.nanquantile, x, q, axis)
        if axis is None:
            frame = pl.DataFrame({"x": x})
            each = [pl.col("x").quantile(f, "linear").alias(str(f)) for f in q]
            found["polars"] = partial(frame["x"].quantile, list(q), "linear")
            if len(q) < len(_PERCENTILES):
                found["polars, one by one"] = lambda: frame.select(each).row(0)
        return found

    def _masked_rivals(self) -> dict[str, Callable[[], Any]]:
        import bottleneck

        x, mask, axis = self.x, self.mask, self.case.axis

        def filled() -> Array:
            return np.where(mask, np.float32("nan"), x)

        return {
            "numpy.sort": lambda: _without_nan(filled(), (0.5,), axis),
            "numpy.ma.median": partial(np.ma.median, np.ma.array(x, mask=mask), axis),
            "bottleneck.nanmedian": lambda: bottleneck.nanmedian(filled(), axis),
        }

    def _mad_rivals(self) -> dict[str, Callable[[], Any]]:
        import bottleneck
        import polars as pl
        from scipy.stats import median_abs_deviation

        x, axis = self.x, self.case.axis
        median = bottleneck.nanmedian if self.gaps else bottleneck.median
        found: dict[str, Callable[[], Any]] = {
            "numpy.sort": partial(
                _two_medians, partial(_middle_by_sorting, gaps=self.gaps), x, axis
            ),
            "bottleneck": partial(_two_medians, median, x, axis),
        }
        if not self.gaps:  # With NaNs, SciPy loops over the slices in Python.
            found["scipy"] = partial(median_abs_deviation, x, axis)
        if axis is None:
            column = pl.Series(x)
            found["polars"] = lambda: (column - column.median()).abs().median()
        return found

    def rivals(self) -> list[Contender]:
        operator = self.case.operator
        make = self._mad_rivals if "mad" in operator else self._masked_rivals
        calls = self._quantile_rivals() if "quantile" in operator else make()
        return [Contender(name, call, threaded="polars" in name) for name, call in calls.items()]

    def _check(self, name: str, result: Any, tolerance: float) -> None:
        values = np.asarray(result, np.float64).reshape(np.shape(self.exact))
        if not np.allclose(values, self.exact, tolerance, tolerance**2):
            raise SystemExit(f"{name}'s result for {self.case.name} is wrong")

    def check_ours(self, result: Any) -> None:
        self._check("midspan", result, float(np.finfo(np.float32).eps))

    def check_rival(self, rival: Contender, result: Any) -> None:
        self._check(rival.name, result, 0.02)


def _row(case: Statistic, referee: Referee) -> Row:
    problem, method = _Problem(case), referee.method
    field = [Contender("midspan", problem.ours())]
    if referee.alone:
        peers = referee.remembered().get(case.name, {}) | referee.race(field, problem, method)
    else:
        peers = referee.race(field + problem.rivals(), problem, method)
        referee.remember(case.name, peers)
    ours = peers.pop("midspan")
    peer = min(peers, key=peers.__getitem__, default=None)
    row = {"case": case.name, "seconds": ours, "peer": peer, "peers": peers, "floor": case.floor}
    if peer:
        row |= {"peer_seconds": peers[peer], "ratio": peers[peer] / ours}
    if method.thorough:
        field = [Contender("midspan", problem.ours(1))]
        fewer = replace(method, rounds=method.rounds // 4)
        row["one_thread_seconds"] = referee.race(field, problem, fewer)["midspan"]
    referee.wait_for_quiet()
    peak = machine.peak_memory(problem.ours())
    extra = peak and max(peak - problem.ours()().nbytes, 0)
    missed = {
        "floor": peer and case.floor and row["ratio"] < case.floor,
        "memory": extra and extra > machine.memory_allowed(Case("median", case.shape), problem.x),
    }
    return row | {
        "share": machine.read_seconds(problem.x) / ours,
        "extra_bytes": extra,
        "missed": [name for name, is_missed in missed.items() if is_missed],
    }


def order_statistics(wanted: Callable[[str], bool], referee: Referee) -> list[Table]:
    """Quantiles, the MAD and masked medians, beside polars, NumPy, Bottleneck and SciPy."""
    table = Table(
        "statistics",
        [
            Column("case", "Case", 40),
            TIME,
            Column("peer", "Fastest peer", 20),
            Column("peer_seconds", "Its time", 8, seconds),
            Column("ratio", "Ratio", 6, ratio),
            Column("floor", "Floor", 0, "{:g}".format),
            Column("share", "Share of a read", 0, "{:.0%}".format),
            Column("one_thread_seconds", "1 thread", 0, seconds),
            Column("extra_bytes", "Extra MiB", 0, mebibytes),
            Column("missed", "Missed", 0, ", ".join),
            Column("peers", "All peers", 0, named_times),
        ],
    )
    for case in CASES:
        if wanted(case.name):
            table.add(_row(case, referee))
    return [table]

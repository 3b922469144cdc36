"""Sliding medians beside OpenCV, SciPy, Bottleneck and polars, and against the window's size."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

import midspan
from bench.cases import Array
from bench.report import CASE, TIME, Column, Row, Table, named_times, ratio
from bench.timing import PAUSE, Referee, best_time

IMAGE = (2048, 2048)
SERIES = (10**7,)
# SciPy's filter takes minutes on a whole image, so it is timed on this many values in all windows.
_SCIPY_VALUES = 2 * 10**7
_SAMPLED_WINDOWS = 50


@dataclass(frozen=True)
class Case:
    dtype: str
    shape: tuple[int, ...]
    size: tuple[int, ...]
    floor: float | None = None
    # Seconds that the floor stands on, where the fastest peer is no package: DIPlib's for uint16
    # and mf2d's for float32, on the two Zen 3 cores on which OpenCV took _ANCHOR_SECONDS.
    stated: float | None = None
    step: int = 1  # between the elements of each axis
    gaps: float = 0  # the share of NaNs, with min_count=1
    ties: bool = False  # only 0 and 1

    @property
    def rolling(self) -> bool:
        return len(self.shape) == 1

    @property
    def name(self) -> str:
        parts = [
            "rolling" if self.rolling else "filter",
            "x".join(map(str, self.shape)),
            self.dtype,
            "x".join(map(str, self.size)),
        ]
        kinds = {"strided": self.step > 1, "gaps": self.gaps, "ties": self.ties}
        return "-".join(parts + [kind for kind, applies in kinds.items() if applies])

    def make(self) -> Array:
        rng = np.random.default_rng(0)
        shape = [length * self.step for length in self.shape]
        x: Array
        if self.ties:
            x = rng.integers(0, 2, shape).astype(self.dtype)
        elif self.dtype.startswith("float"):
            x = rng.standard_normal(shape, np.dtype(self.dtype))
        else:
            x = rng.integers(0, np.iinfo(self.dtype).max, shape, self.dtype, endpoint=True)
        if self.gaps:
            x[rng.random(shape) < self.gaps] = np.nan
        return x[(slice(None, None, self.step),) * x.ndim]


def _square(dtype: str, side: int, floor: float | None = None, stated: float | None = None) -> Case:
    return Case(dtype, IMAGE, (side, side), floor, stated)


CASES = [
    *(_square("uint8", *each) for each in [(3, 1), (5, 2), (7, 25), (15, 5), (31, 1)]),
    *(_square("uint16", *each) for each in [(3, 1), (5, 2)]),
    _square("uint16", 7, 75, 1.137),
    *(_square("float32", *each) for each in [(3, 1), (5, 2.5)]),
    _square("float32", 7, 15, 0.273),
    _square("float32", 15, 4, 0.440),
    *(Case("float64", SERIES, (w,), f) for w, f in [(11, 8), (101, 6), (1001, 2), (10001, 1.4)]),
]
_ANCHOR, _ANCHOR_SECONDS = _square("float32", 5), 0.017

_SIDES = [*range(2, 13), 15, 16, 21, 25, 31, 32, 45, 63, 101, 201]
_WINDOWS = [2, 3, 4, 5, 8, 11, 16, 31, 64, 101, 256, 511, 1001, 2001, 4096, 10001, 10**5, 10**6]


def _filters(dtype: str, **kind: Any) -> list[Case]:
    return [Case(dtype, (1024, 1024), (side, side), **kind) for side in _SIDES]


def _rolls(dtype: str, **kind: Any) -> list[Case]:
    return [Case(dtype, (2 * 10**6,), (window,), **kind) for window in _WINDOWS]


LINES = [
    *((dtype, _filters(dtype)) for dtype in ("uint8", "uint16", "float32")),
    ("float32, strided", _filters("float32", step=2)),
    ("float32, 1% NaN", _filters("float32", gaps=0.01)),
    ("float32, two values", _filters("float32", ties=True)),
    ("uint8, colour", [Case("uint8", (600, 600, 3), (s, s, 1)) for s in _SIDES]),
    ("uint16, volume", [Case("uint16", (100,) * 3, (s,) * 3) for s in _SIDES if s <= 21]),
    *((dtype, _rolls(dtype)) for dtype in ("int16", "float64")),
    ("float32, strided", _rolls("float32", step=2)),
    ("float64, 1% NaN", _rolls("float64", gaps=0.01)),
    ("float64, two values", _rolls("float64", ties=True)),
]


def _ours(case: Case, x: Array, threads: int | None = None) -> Callable[[], Array]:
    """The call, once a sample of its results has been checked against a sort."""
    if case.rolling:
        min_count = 1 if case.gaps else None
        call = partial(midspan.rolling_median, x, *case.size, min_count=min_count, threads=threads)
    else:
        call = partial(midspan.median_filter, x, case.size, mode="nearest", threads=threads)
    result = call()
    rng = np.random.default_rng(1)
    for _ in range(min(_SAMPLED_WINDOWS, 10**7 // math.prod(case.size))):
        if case.rolling:
            end = int(rng.integers(case.size[0], len(x)))
            found, wanted = result[end - 1], np.nanmedian(x[end - case.size[0] : end])
        else:
            place = tuple(rng.integers(x.shape))
            reach = zip(place, case.size, x.shape, strict=True)
            box = x[np.ix_(*(np.clip(np.arange(s) + i - s // 2, 0, n - 1) for i, s, n in reach))]
            ordered = np.sort(box, axis=None)
            found, wanted = result[place], ordered[-1 if np.isnan(ordered[-1]) else box.size // 2]
        if not np.array_equal(found, wanted, equal_nan=True):
            raise SystemExit(f"midspan's result for {case.name} is wrong")
    return call


def _peers(case: Case, x: Array) -> dict[str, tuple[Callable[[], Any], slice, float]]:
    """Each peer's call, the rows of midspan's result that it must match, and the share it does."""
    import bottleneck
    import cv2
    import polars
    from scipy import ndimage

    side = case.size[0]
    if case.rolling:
        full = slice(side - 1, None)
        trailing = partial(ndimage.median_filter, x, side, origin=(side - 1) // 2)
        return {
            "SciPy": (trailing, full, 1),
            "Bottleneck": (partial(bottleneck.move_median, x, side), full, 1),
            "polars": (partial(polars.Series(x).rolling_median, side), full, 1),
        }
    rows = min(max(_SCIPY_VALUES // (x.shape[1] * side * side), side), len(x))
    strip = partial(ndimage.median_filter, x[:rows], side, mode="nearest")
    peers = {"SciPy": (strip, slice(rows - side // 2), rows / len(x))}
    if side <= 5 or case.dtype == "uint8":
        return {"OpenCV": (partial(cv2.medianBlur, x, side), slice(None), 1), **peers}
    return {**peers}


def _race(case: Case, referee: Referee) -> Row:
    """A peer that is over twice as slow as the fastest, or takes over 0.1 s, is timed once."""
    x = case.make()
    ours, method = _ours(case, x), referee.method
    expected, peers = ours(), _peers(case, x)
    times = {}
    for name, (call, rows, share) in peers.items():
        start = time.perf_counter()
        result = call()
        times[name] = (time.perf_counter() - start) / share
        if not np.array_equal(np.asarray(result)[rows], expected[rows]):
            raise SystemExit(f"{name}'s result for {case.name} is not the one asked for")
    best = np.inf
    for _ in range(min(method.rounds, 3)):
        time.sleep(PAUSE)
        best = min(best, best_time(ours, 2 * method.seconds))
        for name, (call, _, share) in peers.items():
            if times[name] < min(2.2 * min(times.values()), 0.1):
                times[name] = min(times[name], best_time(call, 2 * method.seconds) / share)
    one_thread = best_time(_ours(case, x, 1), method.seconds) if method.thorough else None
    return {"case": case.name, "seconds": best, "peers": times, "one_thread": one_thread}


def cases(wanted: Callable[[str], bool], referee: Referee) -> list[Table]:
    """Median filters and rolling medians, each against its floor."""
    columns = [
        CASE,
        TIME,
        replace(TIME, key="one_thread", title="1 thread"),
        Column("ratio", "Ratio", 6, ratio),
        Column("floor", "Floor"),
        Column("missed", "Missed", 0, ", ".join),
        Column("peers", "Peers", 0, named_times),
    ]
    table = Table("sliding", columns)
    for case in CASES:
        if wanted(case.name):
            row = _race(case, referee)
            if case.stated:
                anchor = _peers(_ANCHOR, _ANCHOR.make())["OpenCV"][0]
                row["peers"]["stated"] = case.stated * best_time(anchor, 0.1) / _ANCHOR_SECONDS
            row["ratio"] = min(row["peers"].values()) / row["seconds"]
            missed = ["floor"] if row["ratio"] < case.floor else []
            table.add(row | {"floor": case.floor, "missed": missed})
    return [table]


def windows(wanted: Callable[[str], bool], referee: Referee) -> list[Table]:
    """Sliding medians' time against the window's size, with a plot."""
    table = Table("windows", [CASE, TIME, Column("each", "ns each", 0, "{:.2f}".format)])
    for line, points in LINES:
        chosen = [case for case in points if wanted(case.name)]
        if not chosen:
            continue
        x = chosen[0].make()
        calls = [_ours(case, x) for case in chosen]
        # Taking turns keeps a slow spell of the machine from looking like a cliff.
        turns = [[best_time(call, referee.method.seconds / 2) for call in calls] for _ in range(2)]
        for case, seconds in zip(chosen, map(min, *turns), strict=True):
            place = {"line": line, "rolling": case.rolling, "position": case.size[0]}
            table.add(
                place | {"case": case.name, "seconds": seconds, "each": 1e9 * seconds / x.size}
            )
    return [table]

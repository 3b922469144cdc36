"""A model of many cores. Each job is planned for 64 threads and run on one, with a clock on every
task. The times are then scheduled on paper, in the pool's order. Memory bandwidth is left out."""

import ctypes
import heapq
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

import numpy as np

from bench.calls import Call, call
from bench.cases import Array
from bench.machine import BUILD
from bench.report import MISSED, Column, Row, Table, seconds
from bench.timing import Referee

CORES = 64
FLOOR = 40
# Assumed, not measured: handing a stage to workers that still spin, and hearing back from them.
_STAGE_SECONDS = 5e-6
# A stage with less of the work than this may have few tasks and do no harm.
_NOTABLE_SHARE = 0.02
# A virtual machine's host backs new memory in the first two, at 3 ms for each huge page.
_FEWEST_ROUNDS = 4
_EVENT = np.dtype([("seconds", "f8"), ("threads", "i8"), ("function", "i8")])
_LIBRARY = BUILD / "python/python/timed_core.so"

_QUARTILES = (0.25, 0.5, 0.75)
# The floor holds from 100 ms on one core and is hardest to reach there, so each takes about that.
JOBS = [
    call("pdist", (5400, 128)),
    call("pdist", (13_000, 3)),
    call("pdist", (1400, 2048)),
    call("pdist", (4800, 128), p=1),
    call("pdist", (4800, 128), p=np.inf),
    call("pdist", (1500, 128), p=1.7),
    call("pdist", (5000, 128), metric="cosine"),
    call("pdist", (200, 200_000)),
    call("pdist", (200, 60_000)),
    call("pdist", (160, 70_000)),
    call("pdist", (32, 2_000_000)),
    call("pdist", (8, 24_000_000)),
    call("pdist", (160, 500, 64)),
    call("pdist_backward", (3200, 128)),
    call("pdist_backward", (7500, 8)),
    call("pdist_backward", (2800, 128), p=1),
    call("pdist_backward", (32, 600_000)),
    call("cdist_backward", (2048, 128), (2048, 128)),
    call("cdist_backward", (560_000, 32), (16, 32)),
    call("cdist", (3600, 128), (3600, 128)),
    call("cdist", (1, 128), (1_500_000, 128)),
    call("cdist", (16, 128), (650_000, 128)),
    call("nearest", (5400, 128), k=10),
    call("nearest", (100, 128), (150_000, 128), k=10),
    call("nearest", (1, 128), (1_500_000, 128), k=10),
    call("within", (5400, 128), radius=13.2),
    call("within", (16, 128), (650_000, 128), radius=13.2),
    call("pdist_median", (10_000, 16)),
    call("pdist_median", (1650, 1536)),
    call("median", (280_000_000,)),
    call("median", (200_000_000,), return_indices=True),
    call("median", (950_000_000,), dtype="uint8"),
    call("median", (8, 31_000_000), axis=1),
    call("median", (170, 1_000_000), axis=1),
    call("median", (155_000, 1024), axis=1),
    call("median", (25, 5_700_000), axis=0),
    call("median", (2_100_000, 100), axis=0),
    call("median", (35_000_000, 4), axis=0),
    call("quantile", (110_000_000,), q=_QUARTILES),
    call("quantile", (40_000_000,), q=tuple(i / 100 for i in range(101))),
    call("mad", (80_000_000,)),
    call("mad", (55_000, 1024), axis=1),
    call("median_filter", (5200, 5200), size=5),
    call("median_filter", (1500, 1500), size=15),
    call("median_filter", (2400, 2400), dtype="uint8", size=31),
    call("rolling_median", (12_500_000,), dtype="float64", window=11),
    call("rolling_median", (3_400_000,), dtype="float64", window=1001),
    call("rolling_median", (2_600_000,), dtype="float64", window=30_001),
    call("rolling_median", (2_000_000,), dtype="float64", window=100_001),
]


@dataclass(frozen=True)
class _TimedCore:
    module: Any
    log: ctypes.CDLL
    names: dict[int, str]  # of functions, by their offset from start_log()


@cache
def _timed_core() -> _TimedCore:
    build = ["cmake", "--build", str(BUILD / "python"), "--target", _LIBRARY.stem]
    built = subprocess.run(build, capture_output=True, text=True, check=False)
    spec = spec_from_file_location("bench._core", _LIBRARY)
    if built.returncode or spec is None:
        raise SystemExit(f"{built.stdout}{built.stderr}cannot build {_LIBRARY}; run `make python`")
    log = ctypes.CDLL(str(_LIBRARY))
    log.start_log.restype, log.end_log.restype = ctypes.c_void_p, ctypes.c_int64
    listing = subprocess.check_output(["nm", "--defined-only", _LIBRARY], text=True).splitlines()
    symbols = {int(address, 16): name for address, _, name in map(str.split, listing)}
    origin = next(address for address, name in symbols.items() if name == "start_log")
    names = {address - origin: name for address, name in symbols.items()}
    return _TimedCore(module_from_spec(spec), log, names)


def _record(run: Callable[[], Any]) -> tuple[Any, Array]:
    log = _timed_core().log
    address = log.start_log()
    result = run()
    count = log.end_log()
    if count < 0:
        raise SystemExit("a job has more tasks than the log holds")
    return result, np.frombuffer(ctypes.string_at(address, count * _EVENT.itemsize), _EVENT)


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, tuple):
        return all(map(_same, first, second))
    return np.array_equal(first, second, equal_nan=True)


def _measure(job: Call, rounds: int) -> tuple[float, Array]:
    """The time of the plan for one thread, and the events of the plan for many. Each event takes
    its best time, as one interrupt in one task would hold up all the cores on paper."""
    inputs, single, logs = job.inputs(), np.inf, []
    for _ in range(rounds):
        start = time.perf_counter()
        expected = job.bind(inputs, 1)()
        single = min(single, time.perf_counter() - start)
        result, events = _record(job.bind(inputs, CORES, _timed_core().module))
        if not _same(result, expected):
            raise SystemExit(f"the result of {job.name} depends on the thread count")
        logs.append(events)
        del result, expected
    events = logs[-1].copy()
    alike = [log for log in logs if np.array_equal(log["threads"], events["threads"])]
    events["seconds"] = np.min([log["seconds"] for log in alike], axis=0)
    return single, events


def _span(tasks: Array, threads: int) -> float:
    """Each task goes to the thread that is free first."""
    free_at = [0.0] * threads
    for task in tasks.tolist():
        heapq.heapreplace(free_at, free_at[0] + task)
    return max(free_at) + (_STAGE_SECONDS if min(threads, len(tasks)) > 1 else 0)


def _model(single: float, events: Array) -> Row:
    spent: dict[str, float] = defaultdict(float)
    work: dict[str, float] = defaultdict(float)
    fewest: dict[str, int] = {}
    stages, serial = np.split(events, np.flatnonzero(events["threads"])[1:]), 0.0
    for stage in stages:
        (before, threads, function), tasks = stage[0].item(), stage["seconds"][1:]
        name = _timed_core().names[function] if function else "the end"
        spent[f"serial before {name}"] += before
        spent[name] += _span(tasks, threads)
        work[name] += tasks.sum()
        usable = len(tasks) if threads == CORES else min(threads, len(tasks))
        fewest[name] = min(fewest.get(name, usable), usable)
        serial += before + (tasks.sum() if usable == 1 else 0)
    total, all_work = sum(spent.values()), float(events["seconds"].sum())
    notable = (fewest[name] for name in work if work[name] >= _NOTABLE_SHARE * all_work)
    largest = sorted(spent, key=spent.__getitem__, reverse=True)[:3]
    return {
        "seconds": single,
        "speed_up": single / total,
        "work": all_work / single,
        "serial": float(serial) / all_work,
        "stages": len(stages) - 1,
        "fewest": min(notable, default=1),
        "spent": ", ".join(
            f"{name} {spent[name] / total:.0%}" for name in largest if spent[name] > total / 20
        ),
        "missed": ["floor"] if single / total < FLOOR else [],
    }


def scaling(wanted: Callable[[str], bool], referee: Referee) -> list[Table]:
    """A model of 64 cores, from the times of each job's tasks on one."""
    columns = [
        Column("case", "Case", 48),
        Column("seconds", "1 core", 7, seconds),
        Column("speed_up", "Modelled speed-up", 0, "{:.1f}".format),
        Column("work", "Work", 0, "{:.2f}".format),
        Column("serial", "Serial", 0, "{:.2%}".format),
        Column("stages", "Stages"),
        Column("fewest", "Fewest tasks"),
        MISSED,
        Column("spent", "Where the modelled time goes"),
    ]
    table = Table("scaling", columns)
    for job in JOBS:
        if wanted(job.name):
            referee.wait_for_quiet()
            rounds = max(referee.method.rounds // 3, _FEWEST_ROUNDS)
            table.add({"case": job.name} | _model(*_measure(job, rounds)))
    if table.rows:
        speed_ups = sorted(row["speed_up"] for row in table.rows)
        table.say(
            f"\nA model of {CORES} cores, not a measurement: it leaves out memory bandwidth. "
            f"The speed-ups run from {speed_ups[0]:.1f} to {speed_ups[-1]:.1f}, and the floor is "
            f"{FLOOR}. Work is the time of the plan for {CORES} threads over that of the plan for "
            "one, both on one core."
        )
    return [table]

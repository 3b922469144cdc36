"""The suites for cdist, the metrics and the neighbours. A peer of any accuracy counts."""

import time
from collections.abc import Callable
from dataclasses import replace

import midspan
from bench import machine
from bench.contenders import Contender
from bench.distance_cases import CASES, DistanceCase, Problem, between
from bench.report import MISSED, TIME, Column, Row, Table, named_times, ratio, seconds
from bench.timing import BRIEF, PAUSE, Method, Referee

_COLUMNS = [
    Column("case", "Case", 46),
    TIME,
    Column("peer", "Fastest peer", 18),
    Column("peer_seconds", "Its time", 8, seconds),
    Column("ratio", "Ratio", 6, ratio),
]


def _race(problem: Problem, referee: Referee, method: Method, threads: int | None) -> Row:
    """The peers' times are kept for `--alone`."""
    key = f"{problem.case.name} on {threads or 'all'}"
    field = [Contender("midspan", problem.ours(threads))]
    if referee.alone:
        times = referee.remembered().get(key, {}) | referee.race(field, problem, method)
    else:
        from threadpoolctl import threadpool_limits

        field += problem.rivals(threads or midspan.info()["threads"])
        with threadpool_limits(threads):
            for rival in field[1:]:
                if rival.threaded:
                    rival.call()  # A first call starts its pool, and a short round may be one call.
            time.sleep(PAUSE)
            times = referee.race(field, problem, method)
        referee.remember(key, times)
    ours = times.pop("midspan")
    peer = min(times, key=times.__getitem__, default=None)
    return {
        "case": problem.case.name,
        "seconds": ours,
        "peer": peer,
        "peer_seconds": peer and times[peer],
        "ratio": peer and times[peer] / ours,
        "peers": times,
    }


def _case_row(case: DistanceCase, referee: Referee) -> Row:
    problem, method = Problem(case), referee.method
    row = _race(problem, referee, method, None)
    if method.thorough:
        single = _race(problem, referee, replace(method, rounds=method.rounds // 4), 1)
        row |= {"one_thread_seconds": single["seconds"], "one_thread_ratio": single["ratio"]}
    referee.wait_for_quiet()
    bounds = {"read": machine.read_seconds(problem.others)}
    if problem.a.dtype != bool:
        bounds["multiply-add"] = case.terms / machine.multiply_add_rate()
    if case.operator in ("pdist", "cdist"):
        bounds["write"] = machine.write_seconds(problem.ours()().nbytes)
    limit = max(bounds, key=bounds.__getitem__)
    missed = row["ratio"] and case.floor and row["ratio"] < case.floor
    return row | {
        "floor": case.floor,
        "limit": limit,
        "share": bounds[limit] / row["seconds"],
        "missed": ["floor"] if missed else [],
    }


def distances(wanted: Callable[[str], bool], referee: Referee) -> list[Table]:
    """cdist, the metrics and the neighbours, beside faiss, NumKong, PyTorch and SciPy."""
    columns = [
        Column("floor", "Floor", 0, "{:g}".format),
        Column("limit", "Limit", 12),
        Column("share", "Share", 0, "{:.0%}".format),
        Column("one_thread_seconds", "1 thread", 0, seconds),
        Column("one_thread_ratio", "Ratio", 0, ratio),
    ]
    table = Table(
        "distances", [*_COLUMNS, *columns, MISSED, Column("peers", "All peers", 0, named_times)]
    )
    for case in CASES:
        if wanted(case.name):
            table.add(_case_row(case, referee))
    return [table]


def distance_sweep(wanted: Callable[[str], bool], referee: Referee) -> list[Table]:
    """The shapes between the cases of `distances`, in one short round each."""
    table = Table("distance-sweep", [*_COLUMNS, MISSED])
    for case in between():
        if wanted(case.name):
            row = _race(Problem(case), referee, BRIEF, None)
            table.add(row | {"missed": ["slower"] if row["ratio"] and row["ratio"] < 1 else []})
    return [table]

"""The benchmark's parts. Each takes a filter and a referee, and returns its tables."""

from collections.abc import Callable
from dataclasses import replace
from statistics import geometric_mean, median
from typing import TypeAlias

from bench import cliffs, command, distances, machine, order_statistics, scaling, sliding, sweep
from bench.cases import CASES, FURTHER_CASES, PATTERNS, TENFOLD, Case
from bench.report import (
    CASE,
    MISSED,
    TIME,
    Column,
    Row,
    Table,
    mebibytes,
    named_times,
    ratio,
    seconds,
)
from bench.timing import BRIEF, Referee, Times, time_in_turn, time_ours

Filter: TypeAlias = Callable[[str], bool]

_RATIO = Column("ratio", "Ratio", 6, ratio)
_FLOOR = Column("floor", "Floor", 0, "{:g}".format)
_AGAINST_PEER = [
    CASE,
    TIME,
    Column("peer", "Fastest peer", 20),
    Column("peer_seconds", "Its time", 8, seconds),
    _RATIO,
]
_MEMORY = [
    Column("extra_bytes", "Extra MiB", 0, mebibytes),
    Column("allowed_bytes", "Allowed", 0, mebibytes),
]


def _against_peer(case: Case, times: Times) -> Row:
    return {
        "case": case.name,
        "seconds": times.ours,
        "peer": times.best_peer,
        "peer_seconds": min(times.peers.values(), default=None),
        "ratio": times.ratio,
        "peers": times.peers,
    }


def _against_strongest(times: Times) -> Row:
    everyone = times.peers | times.others
    if not everyone or times.ours_one_thread is None:  # A brief run leaves the others out.
        return {}
    name = min(everyone, key=everyone.__getitem__)
    return {
        "strongest": name,
        "strongest_seconds": everyone[name],
        "strongest_ratio": everyone[name] / times.ours,
        "others": times.others,
    }


def _case_row(case: Case, referee: Referee) -> Row:
    x = case.make()
    times = referee.measure(case, x, referee.method)
    referee.wait_for_quiet()
    bound, bound_seconds = machine.limit(case, x)
    extra, allowed = machine.extra_memory(case, x), machine.memory_allowed(case, x)
    single, peer_single = times.ours_one_thread, times.peer_one_thread
    strongest = _against_strongest(times)
    if case.against:
        named = {name: time for name, time in times.others.items() if name == case.against}
        times, peer_single = replace(times, peers=named), None
    missed = {
        "floor": times.ratio and case.floor and times.ratio < case.floor,
        "memory": extra and extra > allowed,
    }
    return _against_peer(case, times) | {
        **strongest,
        "operator": case.operator,
        "in_means": case in CASES,
        "floor": case.floor,
        "limit": bound,
        "share": bound_seconds / times.ours,
        "one_thread_seconds": single,
        "one_thread_ratio": peer_single / single if peer_single and single else None,
        "extra_bytes": extra,
        "allowed_bytes": allowed,
        "missed": [name for name, is_missed in missed.items() if is_missed],
    }


def _means(rows: list[Row]) -> str:
    wordings = {
        "strongest_ratio": "{:.1f} times the fastest peer of any kind",
        "ratio": "{:.1f} times the floors' peers",
        "one_thread_ratio": "{:.1f} times those on one thread each",
        "share": "{:.0%} of the limit",
    }
    return ", ".join(
        wording.format(geometric_mean(row[key] for row in rows))
        for key, wording in wordings.items()
        if all(row.get(key) for row in rows)
    )


def cases(wanted: Filter, referee: Referee) -> list[Table]:
    """Every case with a floor, beside its peers and the machine's limit."""
    table = Table(
        "cases",
        [
            CASE,
            TIME,
            Column("strongest", "Fastest peer", 25),
            Column("strongest_seconds", "Its time", 8, seconds),
            Column("strongest_ratio", "Ratio", 6, ratio),
            Column("peer", "Floor's peer", 20),
            _RATIO,
            _FLOOR,
            Column("limit", "Limit", 12),
            Column("share", "Share", 0, "{:.0%}".format),
            Column("one_thread_seconds", "1 thread", 0, seconds),
            Column("one_thread_ratio", "Ratio", 0, ratio),
            *_MEMORY,
            MISSED,
        ],
    )
    for case in sorted(CASES + FURTHER_CASES, key=lambda case: case.operator != "pdist"):
        if wanted(case.name):
            table.add(_case_row(case, referee))
    for operator in ("pdist", "median"):
        rows = [row for row in table.rows if row["operator"] == operator and row["ratio"]]
        if rows := [row for row in rows if row["in_means"]]:
            table.say(f"\nGeometric mean of {len(rows)} {operator} cases: {_means(rows)}.")
    everyone = Table(
        "contenders",
        [
            CASE,
            TIME,
            Column("peers", "Floor's peers", 0, named_times),
            Column("others", "Other peers", 0, named_times),
        ],
    )
    for row in [] if referee.alone else table.rows:
        everyone.add({column.key: row.get(column.key) for column in everyone.columns})
    return [table, everyone]


def patterns(wanted: Filter, referee: Referee) -> list[Table]:
    """Each median case on ordered and repetitive data, as a multiple of its time on random data."""
    columns = [Column(pattern, pattern, 0, ratio) for pattern in PATTERNS]
    table = Table("patterns", [CASE, TIME, *columns, MISSED])
    referee.wait_for_quiet()
    for case in CASES:
        if case.operator == "median" and wanted(case.name):
            variants = [case, *(replace(case, data=pattern) for pattern in PATTERNS)]
            base, *others = time_in_turn(variants, rounds=8, seconds=0.015)
            costs = {name: time / base for name, time in zip(PATTERNS, others, strict=True)}
            missed = [name for name, cost in costs.items() if cost > 3]
            table.add({"case": case.name, "seconds": base, **costs, "missed": missed})
    return [table]


def overhead(wanted: Filter, referee: Referee) -> list[Table]:
    """What Python adds to a small call, the result's allocation included, and what the two aclnn
    phases add, their descriptors and workspace included."""
    added = Column("added", "Added", 0, lambda value: f"{value * 1e9:.0f} ns")
    from_c = Column("c_seconds", "From C", 8, seconds)
    by_aclnn = Column("aclnn_added", "Added by aclnn", 0, lambda value: f"{value * 1e9:.0f} ns")
    table = Table("overhead", [CASE, TIME, from_c, added, by_aclnn])
    referee.wait_for_quiet()
    for operator, shape in [
        ("pdist", (2, 2)),
        ("pdist", (32, 16)),
        ("median", (3,)),
        ("median", (1000,)),
    ]:
        case = Case(operator, shape)
        if wanted(case.name):
            x = case.make()
            turns = [
                (
                    time_ours(case, x, 0.002),
                    machine.c_call_seconds(case, x),
                    machine.c_call_seconds(case, x, "aclnn"),
                )
                for _ in range(60)
            ]
            python, c, _ = map(min, zip(*turns, strict=True))
            row = {"case": case.name, "seconds": python, "c_seconds": c}
            # Differences within a turn: the best times may come from different spells of the host.
            row["added"] = median(turn[0] - turn[1] for turn in turns)
            row["aclnn_added"] = median(turn[2] - turn[1] for turn in turns)
            table.add(row)
    return [table]


def tenfold(wanted: Filter, referee: Referee) -> list[Table]:
    """Time and memory for a job and for one ten times its size."""
    table = Table("tenfold", [CASE, TIME, Column("growth", "Growth", 0, ratio), *_MEMORY])
    referee.wait_for_quiet()
    for pair in TENFOLD:
        if not any(wanted(case.name) for case in pair):
            continue
        previous = None
        for case, elapsed in zip(pair, time_in_turn(pair, rounds=12, seconds=0.1), strict=True):
            x = case.make()
            table.add(
                {
                    "case": case.name,
                    "seconds": elapsed,
                    "growth": elapsed / previous if previous else None,
                    "extra_bytes": machine.extra_memory(case, x),
                    "allowed_bytes": machine.memory_allowed(case, x),
                }
            )
            previous = elapsed
    return [table]


def _small_torch_calls(wanted: Filter, referee: Referee) -> Table:
    from bench import jobs  # Slow to load.

    titles = {
        "stock": "PyTorch",
        "function": "The function",
        "installed": "Under install()",
        "added": "Added",
        "most": "At most",
    }
    times = [Column(key, title, 8, seconds) for key, title in titles.items()]
    table = Table("pytorch-calls", [CASE, *times, MISSED])
    for name in filter(wanted, jobs.SMALL_CALLS):
        row: Row = jobs.measure_small(name, referee.method)
        added, most = row["installed"] - row["stock"], jobs.MOST_ADDED_SECONDS
        missed = ["limit"] if added > most else []
        table.add(row | {"case": name, "added": added, "most": most, "missed": missed})
    return table


def pytorch(wanted: Filter, referee: Referee) -> list[Table]:
    """Backwards, three whole PyTorch jobs and small calls, with and without install()."""
    from bench import jobs  # Slow to load.

    stock = Column("stock_seconds", "PyTorch", 8, seconds)
    table = Table("pytorch", [CASE, TIME, stock, _RATIO, _FLOOR, MISSED])
    for job in jobs.JOBS:
        if wanted(job.name):
            ours, theirs = jobs.measure(job, referee.method)
            row = {"case": job.name, "seconds": ours, "stock_seconds": theirs}
            missed = ["floor"] if job.floor and theirs / ours < job.floor else []
            table.add(row | {"ratio": theirs / ours, "floor": job.floor, "missed": missed})
    return [table, _small_torch_calls(wanted, referee)]


def fusion(wanted: Filter, referee: Referee) -> list[Table]:
    """pdist_median beside pdist then median, by midspan and by its peers."""
    from bench import fused  # Slow to load.

    others = {"two_steps": "In two steps", "scipy": "SciPy, NumPy", "torch": "PyTorch"}
    times = [Column(key, title, 8, seconds) for key, title in others.items()]
    table = Table("fusion", [CASE, TIME, *times, _RATIO, _FLOOR, _MEMORY[0], MISSED])
    for case in fused.CASES:
        if wanted(fused.name_of(case)):
            row = fused.measure(case, referee.method)
            missed = ["floor"] if case.floor and row["ratio"] < case.floor else []
            table.add(row | {"case": fused.name_of(case), "floor": case.floor, "missed": missed})
    return [table]


def reading(wanted: Filter, referee: Referee) -> list[Table]:
    """The command's reader of text, beside numpy.loadtxt."""
    loadtxt = Column("numpy", "numpy.loadtxt", 8, seconds)
    table = Table("reading", [CASE, TIME, loadtxt, _RATIO])
    for name in filter(wanted, command.FILES):
        referee.wait_for_quiet()
        table.add(command.measure(name) | {"case": name})
    return [table]


def surface(wanted: Filter, referee: Referee) -> list[Table]:
    """The shapes, types and axes between and beside the cases."""
    table = Table("sweep", [Column("panel", "Panel", 14), *_AGAINST_PEER, MISSED])
    for point in sweep.points():
        if wanted(f"{point.panel}/{point.case.name}"):
            x = point.case.make()
            row = _against_peer(point.case, referee.measure(point.case, x, BRIEF))
            slower = row["ratio"] and row["ratio"] < 1 and x.size > 10**4
            place = {"panel": point.panel, "line": point.line, "position": point.position}
            table.add(row | place | {"missed": ["slower"] if slower else []})
    return [table]


SUITES = {
    "cases": cases,
    "distances": distances.distances,
    "patterns": patterns,
    "overhead": overhead,
    "tenfold": tenfold,
    "pytorch": pytorch,
    "statistics": order_statistics.order_statistics,
    "fusion": fusion,
    "reading": reading,
    "sliding": sliding.cases,
    "windows": sliding.windows,
    "cliffs": cliffs.cliffs,
    "scaling": scaling.scaling,
    "sweep": surface,
    "distance-sweep": distances.distance_sweep,
    "cliff-sweep": cliffs.cliff_sweep,
}
# These compare midspan with itself, and need none of the machine's limits.
AGAINST_ITSELF = {"scaling", "cliffs", "cliff-sweep"}

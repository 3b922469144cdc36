"""What data, layouts and options cost, as a multiple of the same call's time on plain data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from bench import spot_checks
from bench.calls import DATA, LAYOUTS, Call, call
from bench.cases import PATTERNS
from bench.report import MISSED, TIME, Column, Row, Table, ratio
from bench.timing import Referee, best_time

_SECONDS = 0.005  # for each call in each round
_SWEEP_LIMIT = 10
_NOTABLE = 1.5
# The share of all pairs that `within` is asked to keep, whatever the data's scale.
_KEPT = 0.005


@dataclass(frozen=True)
class Cliff:
    plain: Call
    variants: list[Call]
    limit: float


def _on(plain: Call, kinds: Iterable[str]) -> list[Call]:
    return [replace(plain, layout=k) if k in LAYOUTS else replace(plain, data=k) for k in kinds]


def _at_each_p(plain: Call, fewer_rows: tuple[int, int]) -> list[Call]:
    """A general power costs many times as much, so it gets fewer rows."""
    costly = replace(plain, shapes=(fewer_rows,))
    return [plain, plain.given(p=1), plain.given(p=inf), *(costly.given(p=p) for p in (3, 1.7))]


_ROWS, _FEW, _LONG, _STORED = (1024, 128), (384, 128), (16, 65536), (20_000, 128)
_ALL, _SHORT, _STACK, _TALL = (2048, 2048), (4096, 1024), (25, 160_000), (100_000, 100)
_QUARTILES = (0.25, 0.5, 0.75)
_METRICS = ("cosine", "correlation", "braycurtis", "canberra", "hamming", "jaccard")

_FORWARD = [
    *_at_each_p(call("pdist", _ROWS), _FEW),
    call("pdist", _ROWS, p=0),
    call("pdist", _FEW, p=0.5),
    call("pdist", _ROWS, dtype="float64"),
    call("pdist", (2048, 3)),
    call("pdist", _LONG),
    *(call("pdist", _ROWS, metric=metric) for metric in _METRICS),
    call("cdist", _ROWS, _ROWS),
    call("cdist", (4, 128), _STORED),
    call("nearest", (2048, 128), k=10),
    call("nearest", (4, 128), _STORED, k=10),
    call("within", (2048, 128)),
    call("pdist_median", (3000, 16)),
]
_BACKWARD = [
    *_at_each_p(call("pdist_backward", _ROWS), _FEW),
    call("pdist_backward", _LONG),
    call("cdist_backward", _ROWS, _FEW),
    call("cdist_backward", _ROWS, _FEW, p=1),
]
_SELECTIONS = [
    job if axis is None else job.given(axis=axis)
    for shape, axis in [(_ALL, None), (_SHORT, 1), (_STACK, 0)]
    for job in [call("median", shape), call("quantile", shape, q=_QUARTILES), call("mad", shape)]
]
_SLIDING = [
    call("median_filter", (1024, 1024), size=5),
    call("median_filter", (256, 256), size=15),
    call("rolling_median", (500_000,), dtype="float64", window=11),
    call("rolling_median", (200_000,), dtype="float64", window=1001),
]


def _known() -> Iterator[Cliff]:
    for plain in _FORWARD + _SELECTIONS + _SLIDING:
        yield Cliff(plain, _on(plain, ["no-data"]), 10)
    for plain in _BACKWARD:
        yield Cliff(plain, _on(plain, ["no-data", "infinite-rows", "subnormal"]), 10)
    for plain in call("pdist", (2048, 1024)), call("cdist", (1024, 1024), (1024, 1024)):
        squared = plain.given(squared=True)
        kinds = _on(squared, ["uniform", "binary"])
        yield Cliff(squared, [replace(job, draw=draw) for job in kinds for draw in range(5)], 1.5)
    for plain in call("median", _ALL), call("kthvalue", _ALL, k=10**6):
        indexed = plain.given(return_indices=True)
        yield Cliff(indexed, _on(indexed, ["fortran"]), 2)
    for plain in call("median", _TALL), call("quantile", _TALL, q=_QUARTILES), call("mad", _TALL):
        yield Cliff(replace(plain.given(axis=0), layout="fortran"), [plain.given(axis=0)], 1.5)
    for plain in call("pdist", (8, 500_000)), call("cdist", (4, 500_000), (8, 500_000)):
        yield Cliff(plain, _on(plain, ["fortran"]), 1.5)
    for plain in call("kthvalue", _ALL, k=2**21), call("kthvalue", _SHORT, k=512, axis=1):
        yield Cliff(plain, [plain.given(k=10)], 1.5)
    for plain in call("pdist", _FEW), call("cdist", _FEW, _FEW), call("pdist_backward", _FEW):
        yield Cliff(plain.given(p=0.5), [plain.given(p=1.5)], 1.6)
        yield Cliff(plain.given(p=8), [plain.given(p=9)], 1.6)
    for plain in _SELECTIONS + _SLIDING:
        yield Cliff(plain, _on(plain, PATTERNS), 3)


def _options(plain: Call) -> list[Call]:
    """Those that ask for about as much work."""
    indices: dict[str, Any] = {"return_indices": True}
    by_operator: dict[str, list[dict[str, Any]]] = {
        "median": [indices, indices | {"ties": "stable"}, {"even": "mean"}],
        "quantile": [{"q": (0.0, 1.0)}, {"q": (0.001, 0.002, 0.998, 0.999)}],
        "nearest": [{"k": 1}, {"k": 100}],
        "median_filter": [{"mode": mode} for mode in ("mirror", "nearest", "wrap", "constant")],
        "rolling_median": [{"center": True}],
    }
    found = [plain.given(**options) for options in by_operator.get(plain.operator, [])]
    if plain.operator in ("pdist", "cdist") and not plain.options:
        found += [plain.given(squared=True), plain.given(propagate_nan=True)]
    if plain.operator == "rolling_median":
        found += _on(plain.given(min_count=1), ["nan"])
    if plain in _SELECTIONS:
        found += _on(replace(plain, operator=f"nan{plain.operator}"), ["nan", "nan-rows"])
    return found


def _applies(kind: str, plain: Call) -> bool:
    if len(plain.shapes[0]) == 1:
        return kind not in ("fortran", "clusters", "duplicates")
    if plain in _BACKWARD:
        return kind != "swapped"  # No tensor of PyTorch's is.
    return (kind, plain.operator) != ("duplicates", "within")  # It would have more to write.


def _sweep() -> Iterator[Cliff]:
    for plain in _FORWARD + _BACKWARD + _SELECTIONS + _SLIDING:
        kinds = [kind for kind in (*DATA, *LAYOUTS) if _applies(kind, plain)]
        yield Cliff(plain, _on(plain, kinds) + _options(plain), _SWEEP_LIMIT)


def _checked(job: Call) -> Callable[[], Any]:
    inputs = job.inputs()
    if job.operator == "within":
        x = inputs[0]
        with np.errstate(all="ignore"):
            sample = np.sort([spot_checks.distances_from(row, x[8:], {}) for row in x[:8]], None)
        radius = sample[int(_KEPT * len(sample))]
        job = job.given(radius=float(radius) if np.isfinite(radius) else 1.0)
    run = job.bind(inputs)
    spot_checks.check(job, inputs, run())
    return run


def _difference(plain: Call, variant: Call) -> str:
    known = plain.name.split("-")
    return "-".join(part for part in variant.name.split("-") if part not in known) or "C order"


def _row(cliff: Cliff, rounds: int) -> Row:
    """Only a call that may be a cliff gets every round, and none that is far past the limit."""
    plain, best, ratios = _checked(cliff.plain), inf, {}
    for variant in cliff.variants:
        run, beside, own = _checked(variant), inf, inf
        for _ in range(rounds):
            beside = min(beside, best_time(plain, _SECONDS))
            own = min(own, best_time(run, _SECONDS))
            if not 1.1 < own / min(best, beside) < 3 * max(cliff.limit, _SWEEP_LIMIT):
                break
        best = min(best, beside)
        ratios[_difference(cliff.plain, variant)] = own / beside
    worst, *others = sorted(ratios, key=ratios.__getitem__, reverse=True)
    notable = [f"{name} {ratio(ratios[name])}" for name in others if ratios[name] > _NOTABLE]
    return {
        "case": cliff.plain.name,
        "seconds": best,
        "worst": worst,
        "cost": ratios[worst],
        "limit": cliff.limit,
        "missed": ["limit"] if ratios[worst] > cliff.limit else [],
        "notable": ", ".join(notable),
        "ratios": ratios,
    }


def _table(name: str, cliffs: Iterable[Cliff], wanted: Callable[[str], bool], rounds: int) -> Table:
    columns = [
        Column("case", "Plain call", 48),
        TIME,
        Column("worst", "Worst variant", 16),
        Column("cost", "Ratio", 6, ratio),
        Column("limit", "Limit", 0, "{:g}".format),
        MISSED,
        Column("notable", f"Others over {_NOTABLE}"),
    ]
    table = Table(name, columns)
    for cliff in cliffs:
        if variants := [variant for variant in cliff.variants if wanted(variant.name)]:
            table.add(_row(replace(cliff, variants=variants), rounds))
    if table.rows:
        worst = max(table.rows, key=lambda row: row["cost"])
        count = sum(len(row["ratios"]) for row in table.rows)
        over = sum(cost > row["limit"] for row in table.rows for cost in row["ratios"].values())
        table.say(
            f"\nOf {count} variants, {over} are over their limit. The worst ratio is "
            f"{ratio(worst['cost'])}: {worst['case']} with {worst['worst']}."
        )
    return table


def cliffs(wanted: Callable[[str], bool], referee: Referee) -> list[Table]:
    """Inputs and options that invite a slow path, each with its limit. -k matches the variant."""
    referee.wait_for_quiet()
    return [_table("cliffs", _known(), wanted, max(referee.method.rounds // 2, 2))]


def cliff_sweep(wanted: Callable[[str], bool], referee: Referee) -> list[Table]:
    """Every operator on every kind of data, in every layout and with its options."""
    referee.wait_for_quiet()
    return [_table("cliff-sweep", _sweep(), wanted, max(referee.method.rounds // 4, 2))]

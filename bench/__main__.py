"""Times midspan beside its peers. Run `make build python` first, or use `make bench ARGS=...`."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from bench import machine
from bench.report import Row, Table
from bench.suites import AGAINST_ITSELF, SUITES
from bench.timing import BRIEF, FULL, Referee

# For a table, the function that draws it and the figure that it draws.
_CHARTS = {
    "cases": ("summary", "strongest_ratio"),
    "sweep": ("sweep", "ratio"),
    "windows": ("windows", "each"),
}


def _parse() -> argparse.Namespace:
    listing = "\n".join(f"  {name:14} {suite.__doc__}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        "python -m bench",
        description=__doc__,
        epilog=f"suites:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="default: all but the sweeps")
    parser.add_argument(
        "-k",
        dest="pattern",
        metavar="REGEX",
        type=re.compile,
        default="",
        help="only the cases whose name matches, such as 'pdist-2048x128-float32-p2$'",
    )
    parser.add_argument(
        "--alone",
        action="store_true",
        help="time only midspan, against the peers' times from earlier runs",
    )
    parser.add_argument(
        "--brief",
        action="store_true",
        help="one short round of each case, against the floors' peers only, on all threads only",
    )
    parser.add_argument(
        "--rounds",
        type=int,
        default=FULL.rounds,
        help="the turns that each contender takes (default: %(default)s)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=machine.BUILD / "bench",
        help="the folder for JSON, Markdown and charts (default: build/bench)",
    )
    options = parser.parse_args()
    for name in set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {name!r}; choose from {', '.join(SUITES)}")
    if options.rounds < 1:
        parser.error(f"--rounds is {options.rounds}; it must be at least 1")
    return options


def _draw(table: Table, folder: Path, facts: Row) -> None:
    chart, shown = _CHARTS.get(table.name, ("", ""))
    if rows := [row for row in table.rows if row.get(shown)]:
        from bench import plots  # Slow to load.

        caption = "midspan {version} on {processor}, {isa}, {threads} threads".format(**facts)
        getattr(plots, chart)(rows, folder, caption)


def main() -> None:
    options = _parse()
    options.out.mkdir(parents=True, exist_ok=True)
    suites = options.suites or [name for name in SUITES if not name.endswith("sweep")]
    facts = machine.describe(with_rates=not AGAINST_ITSELF.issuperset(suites))
    print(", ".join(f"{key}: {value}" for key, value in facts.items()))
    method = BRIEF if options.brief else replace(FULL, rounds=options.rounds)
    referee = Referee(machine.BUILD / "bench/peers.json", options.alone, method)
    measured = 0
    for name in suites:
        for table in SUITES[name](lambda case: bool(options.pattern.search(case)), referee):
            measured += len(table.rows)
            if table.rows:
                table.save(options.out, facts)
            if not (options.alone and options.pattern.pattern):
                _draw(table, options.out, facts)
    if not measured:
        raise SystemExit(f"no case matches {options.pattern.pattern!r}")


main()

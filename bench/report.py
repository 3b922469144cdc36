"""Tables that print as they fill, and are kept as JSON and Markdown."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]


def seconds(value: float) -> str:
    scale, unit = (1e6, "us") if value < 1e-3 else (1e3, "ms") if value < 1 else (1, "s")
    return f"{value * scale:.3g} {unit}" if value * scale < 999 else f"{value * scale:.0f} {unit}"


def ratio(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:.1f}"


def mebibytes(value: int) -> str:
    return f"{value / 2**20:.1f}"


def named_times(times: dict[str, float]) -> str:
    return ", ".join(f"{name} {seconds(value)}" for name, value in times.items())


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    width: int = 0
    spell: Callable[[Any], str] = str

    def cell(self, row: Row) -> str:
        return "-" if row.get(self.key) is None else self.spell(row[self.key])


CASE = Column("case", "Case", 44)
TIME = Column("seconds", "midspan", 8, seconds)
MISSED = Column("missed", "Missed", 0, ", ".join)


@dataclass
class Table:
    name: str
    columns: list[Column]
    rows: list[Row] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def say(self, line: str) -> None:
        self.lines.append(line)
        print(line, flush=True)

    def _say_cells(self, cells: list[str]) -> None:
        pairs = zip(cells, self.columns, strict=True)
        padded = (text.ljust(max(column.width, len(column.title))) for text, column in pairs)
        self.say(f"| {' | '.join(padded)} |")

    def add(self, row: Row) -> None:
        if not self.rows:
            print(f"\n## {self.name}\n")
            self._say_cells([column.title for column in self.columns])
            self._say_cells(["-" * max(column.width, len(column.title)) for column in self.columns])
        self.rows.append(row)
        self._say_cells([column.cell(row) for column in self.columns])

    def save(self, folder: Path, machine: Row) -> None:
        record = {"machine": machine, "rows": self.rows}
        (folder / f"{self.name}.json").write_text(json.dumps(record, indent=1) + "\n")
        (folder / f"{self.name}.md").write_text("\n".join(self.lines) + "\n")

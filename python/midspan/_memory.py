"""The memory that is really free. The system hands out more, and ends the process that uses it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ROOT = Path("/")
# For each version of control groups: its line in /proc, its folder, and the files of its sizes.
_GROUPS = [
    ("0:", "sys/fs/cgroup", "memory.max", "memory.current"),
    (r"\d+:memory", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes"),
]


def _numbers(file: Path) -> dict[str, int]:
    return {name: int(size) for name, size in re.findall(r"(\w+):? +(\d+)", file.read_text())}


def _room_in_groups() -> Iterator[int]:
    membership = (_ROOT / "proc/self/cgroup").read_text()
    for line, mount, limit, use in _GROUPS:
        for group in map(Path, re.findall(rf"(?m)^{line}:/(.*)", membership)):
            for folder in (_ROOT / mount / each for each in (group, *group.parents)):
                # A group with no limit has no such file, or "max" in it.
                with suppress(OSError, ValueError):
                    sizes = _numbers(folder / "memory.stat")
                    cached = (
                        sizes.get(f"total_{kind}", sizes.get(kind, 0))
                        for kind in ("active_file", "inactive_file")
                    )
                    used = int((folder / use).read_text()) - sum(cached)
                    yield int((folder / limit).read_text()) - used


def available() -> int:
    """In bytes, with the cache of files counted as free. Away from Linux it is all of the RAM."""
    bounds = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with suppress(OSError, KeyError):
        bounds.append(1024 * _numbers(_ROOT / "proc/meminfo")["MemAvailable"])
        bounds.extend(_room_in_groups())
    return min(bounds)


def check_room(pairs: float, size: float, remedy: str) -> None:
    if size > (free := available()):
        raise MemoryError(
            f"the result has {pairs:,.0f} pairs, which take {size / 2**20:,.0f} MiB, and only "
            f"{free / 2**20:,.0f} MiB of memory is available; {remedy}"
        )

"""The includes under src/ follow the table in docs/architecture.md."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

SOURCES = Path(__file__).parents[2] / "src"

# The starts of the paths that a folder may include. The first folder that matches counts.
KERNELS = ("distance/kernels", "distance/exact.h", "distance/metric.h", "distance/pairs.h")
ALLOWED = {
    "base/": ("base/",),
    "runtime/": ("runtime/", "base/"),
    "simd/": ("simd/", "base/", "emulated_avx512_"),
    "distance/backward/kernels/": ("distance/backward/kernels", *KERNELS, "simd/", "base/"),
    "distance/kernels/": (*KERNELS, "simd/", "base/"),
    "distance/sinks/": ("distance/sink", "distance/engine.h", "distance/plan.h", "base/"),
    "select/kernels/": ("select/kernels", "simd/", "base/"),
    "window/kernels/": ("window/kernels", "select/kernels/reals.inc", "simd/", "base/"),
    "distance/": ("distance/", "runtime/", "base/"),
    "select/": ("select/", "runtime/", "base/"),
    "window/": ("window/", "select/", "runtime/", "base/"),
    "ops/": ("ops/", "distance/", "select/", "window/", "runtime/", "base/"),
}


EDGES = [
    (str(file.relative_to(SOURCES)), included)
    for file in SOURCES.rglob("*.*")
    for included in re.findall(r'#include "(.*)"', file.read_text())
]


def test_each_folder_includes_only_those_below_it():
    assert EDGES
    for file, included in EDGES:
        allowed = next(starts for folder, starts in ALLOWED.items() if file.startswith(folder))
        assert included.startswith(allowed), file
        assert "/kernels/" in file or "/kernels/" not in included, file


def test_no_files_include_each_other_in_a_circle():
    """A source and its header count as one."""
    graph = TopologicalSorter()
    for edge in EDGES:
        file, included = (re.sub(r"\.[ch]$", "", name) for name in edge)
        if file != included:
            graph.add(file, included)
    assert list(graph.static_order())

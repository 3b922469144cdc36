"""The includes under src/ follow the table in docs/architecture.md."""

import re
from pathlib import Path

SOURCES = Path(__file__).parents[2] / "src"

# The starts of the paths that a folder may include. The first folder that matches counts.
PDIST_KERNELS = ("pdist/kernels", "pdist/exact.h", "simd/", "base/")
ALLOWED = {
    "base/": ("base/",),
    "runtime/": ("runtime/", "base/"),
    "simd/": ("simd/", "base/", "emulated_avx512_"),
    "pdist/backward/kernels/": ("pdist/backward/kernels", *PDIST_KERNELS),
    "pdist/kernels/": PDIST_KERNELS,
    "select/kernels/": ("select/kernels", "simd/", "base/"),
    "pdist/": ("pdist/", "runtime/", "base/"),
    "select/": ("select/", "runtime/", "base/"),
    "ops/": ("ops/", "pdist/", "select/", "runtime/", "base/"),
}


def test_each_folder_includes_only_those_below_it():
    edges = [
        (str(file.relative_to(SOURCES)), included)
        for file in SOURCES.rglob("*.*")
        for included in re.findall(r'#include "(.*)"', file.read_text())
    ]
    assert edges
    for file, included in edges:
        allowed = next(starts for folder, starts in ALLOWED.items() if file.startswith(folder))
        assert included.startswith(allowed), file
        assert "/kernels/" in file or "/kernels/" not in included, file

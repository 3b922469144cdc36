"""The machine: what it is, how fast it can possibly go, and how much memory a call takes."""

import ctypes
import platform
import re
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import numpy as np

import midspan
from bench.cases import Array, Case
from bench.contenders import ours

BUILD = Path(__file__).resolve().parent.parent / "build"
MIB = 2**20
_MULTIPLY_ADD, _READ, _WRITE = range(3)
_THREADS = midspan.info()["threads"]


@cache
def _native() -> ctypes.CDLL:
    path = BUILD / "release/bench/native.so"
    if not path.exists():
        raise SystemExit(f"{path} is missing; `make build` builds it")
    library = ctypes.CDLL(str(path))
    pointer, size = ctypes.c_void_p, ctypes.c_int64
    library.time_limit.argtypes = [ctypes.c_int, pointer, size, size, ctypes.c_int]
    library.time_limit.restype = ctypes.c_double
    return library


def _positive(seconds: float) -> float:
    if seconds < 0:
        raise SystemExit("the benchmark's C helper failed")
    return seconds


def _time_limit(activity: int, data: Array, repeats: int) -> float:
    address, size = data.ctypes.data, data.nbytes
    return _positive(_native().time_limit(activity, address, size, repeats, _THREADS))


def multiply_add_rate() -> float:
    """float32 multiply-adds per second, on all threads. Measured anew, as the clock drifts."""
    return 1 / min(_time_limit(_MULTIPLY_ADD, np.empty(0), 1_000_000) for _ in range(20))


def read_seconds(x: Array) -> float:
    return min(_time_limit(_READ, x, max(2, 64 * MIB // x.nbytes)) for _ in range(5))


def write_seconds(size: int) -> float:
    """Filling a new array, with the first touch of its pages."""
    return min(_time_limit(_WRITE, np.empty(size, np.uint8), 1) for _ in range(7))


def _outputs(result: Any) -> list[Array]:
    return [np.asarray(part) for part in (result if isinstance(result, tuple) else [result])]


def limit(case: Case, x: Array) -> tuple[str, float]:
    """The slowest thing that any method must do, and its seconds: read this very input, write a
    new result, or for pdist do one multiply-add for each pair and column."""
    outputs = _outputs(ours(case, x)())
    bounds = {"read": read_seconds(x)}
    # Below this size the threads' start would be timed, not the writing.
    if (written := sum(part.nbytes for part in outputs)) >= MIB:
        bounds["write"] = write_seconds(written)
    if case.operator == "pdist":
        width = 2 if case.dtype == "float64" else 1
        bounds["multiply-add"] = outputs[0].size * x.shape[1] * width / multiply_add_rate()
    return max(bounds.items(), key=lambda bound: bound[1])


def c_call_seconds(case: Case, x: Array, interface: Literal["c", "aclnn"] = "c") -> float:
    timer = _native()[f"time_{interface}_call"]
    pointer, size = ctypes.c_void_p, ctypes.c_int64
    timer.argtypes = [ctypes.c_bool, pointer, size, size, pointer, size]
    timer.restype = ctypes.c_double
    rows, expected = np.atleast_2d(x), _outputs(ours(case, x)())[0]
    result = np.full_like(expected, np.nan)
    arguments = (case.operator == "pdist", rows.ctypes.data, *rows.shape, result.ctypes.data, 200)
    best = min(_positive(timer(*arguments)) for _ in range(20))
    np.testing.assert_allclose(result, expected, rtol=2e-5)
    return best


def _status_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def extra_memory(case: Case, x: Array) -> int | None:
    """The peak of resident bytes beyond the input and output, or None if it cannot be read."""
    result = ours(case, x)()
    return peak_memory(ours(case, x, out=result if np.ndim(_outputs(result)[0]) else None))


def peak_memory(call: Callable[[], Any]) -> int | None:
    try:
        # Memory that malloc has kept would be reused unseen.
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    except (AttributeError, OSError):
        return None
    before = _status_bytes("VmRSS")
    call()
    return max(0, _status_bytes("VmHWM") - before)


def memory_allowed(case: Case, x: Array) -> int:
    if case.operator == "pdist":
        return x.size * max(x.itemsize, 4) + (16 + 2 * _THREADS) * MIB
    return max(16 * MIB, x.nbytes // 8) + 2 * _THREADS * MIB


def _rates() -> dict[str, float]:
    large = np.ones(256 * MIB, np.uint8)
    return {
        "float32 multiply-adds (10^9/s)": round(multiply_add_rate() / 1e9, 1),
        "memory reads (GB/s)": round(large.nbytes / read_seconds(large) / 1e9, 1),
    }


def describe(with_rates: bool) -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    return {
        "processor": models[0] if models else platform.machine(),
        **midspan.info(),
        **(_rates() if with_rates else {}),
        "python": platform.python_version(),
        **{name: version(name) for name in ("torch", "numpy", "scipy", "bottleneck", "numkong")},
        "faiss": version("faiss-cpu"),
        "polars": version("polars"),
        "opencv": version("opencv-python-headless"),
    }

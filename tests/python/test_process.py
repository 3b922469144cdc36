"""Threads, fork, the environment, and what an import brings along."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import midspan
from reference import assert_same_bits

HERE = Path(__file__).parent
NARROWER = {
    "portable": [],
    "neon": ["portable"],
    "avx2": ["portable"],
    "avx512": ["portable", "avx2"],
}


def run_python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr
    return done.stdout.strip()


def test_numpy_is_all_that_an_import_or_a_call_loads():
    script = """
import sys, midspan
midspan.pdist([[1], [2]]), midspan.median([1.5])
print([name for name in ("torch", "ml_dtypes", "scipy", "dask") if name in sys.modules])
"""
    assert run_python("-c", script) == "[]"


def test_the_environment_sets_the_threads_and_caps_the_instruction_set():
    script = "import midspan; print('{threads} {isa}'.format(**midspan.info()))"
    assert run_python("-c", script, MIDSPAN_NUM_THREADS="5", MIDSPAN_ISA="portable") == "5 portable"


@pytest.mark.parametrize("modules", ["torch, midspan", "midspan, torch"])
def test_workers_leave_the_core_that_openmp_pinned_the_caller_to(modules):
    script = f"""
import os, {modules}
torch.ones(1 << 20).sum()
before = set(os.listdir("/proc/self/task"))
midspan.pdist(torch.ones(2000, 64), threads=2)
(worker,) = set(os.listdir("/proc/self/task")) - before
print(len(os.sched_getaffinity(0)), sorted(os.sched_getaffinity(int(worker))))
"""
    masks = run_python("-c", script, OMP_PROC_BIND="true", OMP_PLACES="threads")
    assert masks == f"1 {sorted(os.sched_getaffinity(0))}"


@pytest.mark.long
def test_the_results_hold_on_each_narrower_instruction_set():
    files = [str(HERE / name) for name in ("test_pdist.py", "test_select.py")]
    for isa in NARROWER[midspan.info()["isa"]]:
        assert "passed" in run_python("-m", "pytest", "-qx", *files, MIDSPAN_ISA=isa)


def test_forked_workers_after_the_parent_used_threads():
    script = """
import multiprocessing, numpy as np, midspan
x = np.random.default_rng(0).standard_normal((700, 64))
def work(_):
    return midspan.median(midspan.pdist(x, threads=3), threads=3)
expected = work(0)
with multiprocessing.get_context("fork").Pool(3) as pool:
    print(pool.map_async(work, range(6)).get(60) == [expected] * 6 and work(0) == expected)
"""
    assert run_python("-c", script) == "True"


def test_many_callers_at_once():
    inputs = list(np.random.default_rng(0).standard_normal((24, 400, 300), np.float32))

    def work(x):
        return np.concatenate([midspan.pdist(x), midspan.median(x, 0)])

    with ThreadPoolExecutor(6) as pool:
        for x, result in zip(inputs, pool.map(work, inputs), strict=True):
            assert_same_bits(result, work(x))


@pytest.mark.parametrize("function", [midspan.pdist, midspan.median])
def test_the_gil_is_released(function):
    """With no forced switches, the other thread can run only while a call lets go of the GIL."""
    x = np.random.default_rng(0).standard_normal((500, 500))
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(2000):
            if not ran:
                function(x, threads=1)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()

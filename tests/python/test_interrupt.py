"""Signals during a call. Every job would run for a long time, and some for years."""

import signal
import subprocess
import sys
import textwrap
import time

import numpy as np
import pytest

from midspan._arrays import as_array
from midspan._integers import as_float64

PRELUDE = """
import os, signal, sys, threading
import numpy as np
import midspan

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.alarm(60)  # ends a child that cannot be interrupted
sys.setswitchinterval(1000)
small = np.random.default_rng(0).standard_normal((400, 300))
expected = midspan.median(midspan.pdist(small))

def usable():
    return midspan.median(midspan.pdist(small)) == expected

def rows(count, columns, dtype=np.float32):
    return np.broadcast_to(np.arange(count, dtype=dtype)[:, None], (count, columns))

def constant(*shape):
    return np.broadcast_to(np.int8(7), shape)

def ask_for_a_signal():
    # With no forced switches, the thread prints only once the call has let go of the GIL.
    go = threading.Event()
    threading.Thread(target=lambda: go.wait() and os.write(1, b"running\\n")).start()
    go.set()

def outcome(job):
    ask_for_a_signal()
    try:
        job()
    except BaseException as error:
        return type(error).__name__
    return "finished"
"""

JOBS = {
    "few rows": "midspan.pdist(rows(2, 1 << 52), threads=threads)",
    "few rows, general p": "midspan.pdist(rows(100, 1 << 40), 2.7, threads=threads)",
    "few rows, angles": "midspan.pdist(rows(2, 1 << 52, float), 'cosine', threads=threads)",
    "panels, general p": "midspan.pdist(rows(20000, 2000), 2.7, threads=threads)",
    "extended precision": "midspan.pdist(on_the_brink, 2.7, threads=threads)",
    "pdist_median": "midspan.pdist_median(many, threads=threads)",
    "cdist": "midspan.cdist(rows(2, 1 << 52), rows(3, 1 << 52), threads=threads)",
    "nearest": "midspan.nearest(many, k=2, threads=threads)",
    "within": "midspan.within(many, many, radius=0, threads=threads)",
    "short slices": "midspan.median(constant(1 << 31, 250), 1, threads=threads)",
    "rows": "midspan.nanmedian(constant(1 << 28, 1 << 16), 1, threads=threads)",
    "long slices": "midspan.kthvalue(constant(1 << 20, 1 << 30), 5, 1, threads=threads)",
    "filter": "midspan.median_filter(constant(1 << 16, 1 << 16), 25, threads=threads)",
    "large box": "midspan.median_filter(constant(1 << 14, 1 << 14), 301, threads=threads)",
    "vast box": "midspan.median_filter(constant(999, 999), 40000, threads=threads)",
    "rolling": "midspan.rolling_median(constant(1 << 9, 1 << 20), 50_000, threads=threads)",
}


def run_interrupted(script):
    """Runs a child, sends it SIGINT whenever it asks, and returns its other lines."""
    lines = []
    command = [sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(script)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout:
            if line == "running\n":
                time.sleep(0.3)  # to get past the first stages
                child.send_signal(signal.SIGINT)
            else:
                lines.append(line.strip())
    assert child.returncode == 0, lines
    return lines


@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_stops_every_kind_of_call(threads):
    lines = run_interrupted(f"""
        threads = {threads}
        # Any two rows differ in half of the columns, which puts them float32's limit apart.
        from scipy.linalg import hadamard
        size = float(np.finfo(np.float32).max) / 2 / 32768 ** (1 / 2.7)
        on_the_brink = np.tile(hadamard(128) * size, 512).astype(np.float32)
        many = np.random.default_rng(0).standard_normal((4_000_000, 2), np.float32)
        for name, job in {JOBS!r}.items():
            print(name, outcome(eval("lambda: " + job)), usable())
    """)
    assert lines == [f"{name} KeyboardInterrupt True" for name in JOBS]


def test_ctrl_c_stops_the_pytorch_operators():
    lines = run_interrupted("""
        import torch, midspan.torch
        from midspan.torch._kernels import pdist_backward
        wide = torch.arange(3.0)[:, None].expand(3, 1 << 50)
        tall = torch.ones(1).expand(1 << 20, 1 << 26)
        x, grad = torch.ones(1).expand(1 << 21, 8), torch.ones(1).expand((1 << 41) - (1 << 20))
        print(outcome(lambda: midspan.torch.pdist(wide)))
        print(outcome(lambda: midspan.torch.median(tall, 1)))
        print(outcome(lambda: pdist_backward(grad, x, 1.0)))
        midspan.torch.install()
        print(outcome(lambda: torch.median(tall, 1)), usable())
    """)
    assert lines == 3 * ["KeyboardInterrupt"] + ["KeyboardInterrupt True"]


def test_a_handler_may_call_midspan_return_and_raise_its_own_exception():
    lines = run_interrupted("""
        def first(*_):
            print(usable())
            signal.signal(signal.SIGINT, second)
            ask_for_a_signal()

        def second(*_):
            raise TimeoutError

        signal.signal(signal.SIGINT, first)
        print(outcome(lambda: midspan.pdist(rows(2, 1 << 52), threads=2)), usable())
    """)
    assert lines == ["True", "TimeoutError True"]


def test_a_call_that_a_handler_lets_go_on_gives_the_same_result():
    lines = run_interrupted("""
        x, columns, during = None, 1 << 24, []
        signal.signal(signal.SIGALRM, lambda *_: during.append(usable()))
        # Signals that come during a call count as one unless it stops to handle them.
        while len(during) < 4 and columns < 1 << 34:
            columns *= 4
            x = rows(2, columns)
            during.clear()
            signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
            result = midspan.pdist(x, threads=2)
            signal.setitimer(signal.ITIMER_REAL, 0)
        print(len(during) >= 4, all(during), abs(result[0] / columns**0.5 - 1) < 1e-5)
    """)
    assert lines == ["True True True"]


def test_a_child_forked_by_a_handler_gets_an_error_and_not_a_hang():
    lines = run_interrupted("""
        def fork(*_):
            if child := os.fork():
                os.waitpid(child, 0)
                raise KeyboardInterrupt
            signal.alarm(60)

        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        signal.signal(signal.SIGINT, fork)
        print(outcome(lambda: midspan.pdist(rows(2, 1 << 52), threads=2)), usable())
        os._exit(0)
    """)
    assert lines == ["RuntimeError True", "KeyboardInterrupt True"]


@pytest.mark.parametrize("shape", [(3, 1_500_001), (700_001, 5)])
def test_integers_are_converted_in_pieces(shape):
    x = np.random.default_rng(0).integers(-99, 99, shape, np.int8)
    for view in x, x.T:
        assert np.array_equal(as_float64(view, 2), view.astype(float))


@pytest.mark.parametrize("shape", [(1_100_000,), (1100, 1000), (2, 1_100_000)])
def test_long_lists_are_converted_in_pieces(shape):
    x = np.random.default_rng(0).integers(-99, 99, shape).astype(object)
    x.flat[-1] = 0.5
    found = as_array(x.tolist())
    assert found.dtype == np.float64
    assert np.array_equal(found, x.astype(float))
    with pytest.raises(ValueError, match=r"shape|dimension"):
        as_array([*x.tolist(), [1, 2]])

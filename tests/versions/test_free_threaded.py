"""The package on a Python with no GIL."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

import midspan

THREADS = 8


def test_callers_race_from_the_first_call_and_the_gil_stays_off():
    start = Barrier(THREADS)

    def work(seed):
        x = np.random.default_rng(seed).integers(-99, 99, (101, 31))
        distances = np.concatenate([abs(x[i + 1 :] - x[i]).sum(1) for i in range(len(x))])
        start.wait()
        for _ in range(100):
            assert np.array_equal(midspan.pdist(x + 2**60, p=1), distances)
            assert np.array_equal(midspan.median(x.tolist(), axis=0), np.median(x, 0))
            assert midspan.kthvalue(x, k=1, keepdims=True) == x.min()
            with pytest.raises(TypeError, match="complex"):
                midspan.median(x * 1j)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, range(THREADS)))
    assert not sys._is_gil_enabled()


def test_a_signal_stops_a_call():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    endless = np.broadcast_to(np.arange(2.0)[:, None], (2, 1 << 52))
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    with pytest.raises(KeyboardInterrupt):
        midspan.pdist(endless)
    signal.signal(signal.SIGALRM, previous)

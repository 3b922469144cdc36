"""PyTorch programs, timed as they are and after `midspan.torch.install()`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any, TypeAlias

import torch

import midspan.torch
from bench.timing import PAUSE, Method, best_time

Call: TypeAlias = Callable[[], Any]


@dataclass(frozen=True)
class Job:
    name: str
    prepare: Callable[[], Call]
    floor: float | None = None
    tolerance: float = 0  # of the largest entry; two orders of summation round differently


def _backward(rows: int, columns: int, p: float) -> Call:
    x = torch.randn(rows, columns, requires_grad=True)
    distances = torch.pdist(x, p)
    incoming = torch.randn_like(distances)
    return lambda: torch.autograd.grad(distances, x, incoming, retain_graph=True)[0]


def _cdist_backward(shape: tuple[int, ...], other: tuple[int, ...], p: float) -> Call:
    inputs = [torch.randn(each, requires_grad=True) for each in (shape, other)]
    distances = torch.cdist(*inputs, p)
    incoming = torch.randn_like(distances)
    return lambda: torch.autograd.grad(distances, inputs, incoming, retain_graph=True)


def _median_filter() -> Call:
    image = torch.rand(1, 3, 512, 512)

    def run() -> Any:
        padded = torch.nn.functional.pad(image, (1, 1, 1, 1), mode="reflect")
        windows = padded.unfold(2, 3, 1).unfold(3, 3, 1)
        return windows.reshape(*image.shape, 9).median(dim=-1).values

    return run


def _training_step() -> Call:
    inputs, encoder = torch.randn(2048, 64), torch.nn.Linear(64, 128)
    optimiser = torch.optim.SGD(encoder.parameters(), lr=0.1)

    def run() -> Any:
        optimiser.zero_grad()
        embeddings = torch.nn.functional.normalize(encoder(inputs))
        torch.pdist(embeddings).pow(2).mul(-2).exp().mean().log().backward()
        optimiser.step()
        return encoder.weight.grad

    return run


def _coordinate_median() -> Call:
    updates = torch.randn(25, 10**6)
    return lambda: updates.median(dim=0).values


_SQUARE, _CLOUDS = (2048, 128), (64, 256, 3)
JOBS = [
    # 2.5 times the ratios of a backward that visits each pair twice: 2.38 and 1.10 on Zen 1.
    Job("backward-2048x128-p2", lambda: _backward(2048, 128, 2), 5.9, 1e-4),
    Job("backward-2048x128-p1", lambda: _backward(2048, 128, 1), 2.7, 1e-4),
    Job("backward-4096x3-p2", lambda: _backward(4096, 3, 2), None, 1e-4),
    Job("backward-32x65535-p2", lambda: _backward(32, 65535, 2), None, 1e-4),
    Job("backward-1024x128-pinf", lambda: _backward(1024, 128, inf), None, 1e-4),
    Job("backward-256x128-p1.7", lambda: _backward(256, 128, 1.7), None, 1e-4),
    Job(
        "cdist-backward-2048x2048x128-p2", partial(_cdist_backward, _SQUARE, _SQUARE, 2), 0.7, 1e-4
    ),
    Job("cdist-backward-2048x2048x128-p1", partial(_cdist_backward, _SQUARE, _SQUARE, 1), 5, 1e-4),
    Job(
        "cdist-backward-100000x16x32-p2",
        partial(_cdist_backward, (100000, 32), (16, 32), 2),
        None,
        1e-4,
    ),
    Job(
        "cdist-backward-64x256x256x3-p2", partial(_cdist_backward, _CLOUDS, _CLOUDS, 2), None, 1e-2
    ),
    Job("median-filter-3x512x512", _median_filter, 2.5),
    Job("uniformity-step-2048x128", _training_step, 2.5, 1e-4),
    Job("coordinate-median-25x1000000", _coordinate_median, 2.5),
]

# On 4 x 16 values. Each takes the module whose function to call.
SMALL_CALLS: dict[str, Callable[[Any, Any], Call]] = {
    "small-pdist": lambda api, x: partial(api.pdist, x),
    "small-median": lambda api, x: partial(api.median, x),
    "small-median-dim1": lambda api, x: partial(api.median, x, 1),
    "small-kthvalue": lambda api, x: partial(api.kthvalue, x, 4),
    "small-cdist": lambda api, x: partial(api.cdist, x, x),
}
MOST_ADDED_SECONDS = 2.5e-6


@contextmanager
def _installed(wanted: bool) -> Iterator[None]:
    if wanted:
        midspan.torch.install()
    try:
        yield
    finally:
        midspan.torch.uninstall()


def measure(job: Job, method: Method) -> tuple[float, float]:
    """The best times with and without midspan."""
    calls, results = {}, {}
    for ours in (True, False):
        with _installed(ours):
            torch.manual_seed(0)
            calls[ours] = job.prepare()
            found = calls[ours]()
            results[ours] = torch.cat(found) if isinstance(found, tuple) else found
    if (
        not (results[True] - results[False]).abs().max()
        <= job.tolerance * results[False].abs().max()
    ):
        raise SystemExit(f"midspan changes the result of {job.name}")
    best = {True: inf, False: inf}
    for _ in range(max(method.rounds // 2, 1)):
        for ours, call in calls.items():
            time.sleep(PAUSE if method.thorough else 0)
            with _installed(ours):
                # A job's first few steps mostly wait for the heap to grow.
                best[ours] = min(best[ours], best_time(call, 10 * method.seconds))
    return best[True], best[False]


def measure_small(name: str, method: Method) -> dict[str, float]:
    """The best times of PyTorch's call, of midspan's function, and of the former once installed."""
    ways = {"stock": torch, "function": midspan.torch, "installed": torch}
    x, best = torch.randn(4, 16), dict.fromkeys(ways, inf)
    expected = SMALL_CALLS[name](torch, x)()
    for _ in range(4 * method.rounds):
        for way, api in ways.items():
            with _installed(way == "installed"):
                call = SMALL_CALLS[name](api, x)
                torch.testing.assert_close(call(), expected)
                best[way] = min(best[way], best_time(call, method.seconds / 10))
    return best

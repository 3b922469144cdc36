"""A wheel that a later Python built, on one that still counts references to None and its like."""

import gc
import sys
from contextlib import suppress

import numpy as np
import torch

import midspan
import midspan.torch

CALLS = 1000


def call_everything(x, tensor):
    midspan.info()
    midspan.pdist(x)
    midspan.pdist([[2**60], [2**60 + 1]])
    midspan.pdist_median(x)
    midspan.median(x, 0, return_indices=True)
    midspan.nanmedian([1.0])
    midspan.kthvalue(x, 1)
    for bad in ({"axis": 5}, {"x": None}, {"out": np.ma.zeros(())}):
        with suppress(TypeError, ValueError):
            midspan.median(**{"x": x} | bad)
    midspan.torch.pdist(tensor).sum().backward()
    midspan.torch.median(tensor)
    midspan.torch.kthvalue(tensor, 1)


def test_no_call_takes_or_leaves_a_reference_to_a_singleton():
    x, tensor = np.eye(3), torch.eye(3, requires_grad=True)

    def counts_after_calls():
        for _ in range(CALLS):
            call_everything(x, tensor)
        gc.collect()
        return np.array([sys.getrefcount(o) for o in (None, True, False, NotImplemented, (), 0, 1)])

    before, after = counts_after_calls(), counts_after_calls()
    assert before.max() < 2**30, "this Python does not count them"
    assert abs(after - before).max() < CALLS / 10

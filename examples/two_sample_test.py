"""Tests whether two sets of digits come from one source, by their maximum mean discrepancy."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import midspan

digits = np.loadtxt(Path(__file__).with_name("digits.csv"), delimiter=",")
images, labels = digits[:, :64], digits[:, 64].astype(int)
rng = np.random.default_rng(0)


def two_sample_test(
    a: NDArray[np.float64], b: NDArray[np.float64], shuffles: int = 999
) -> tuple[float, float]:
    """The squared discrepancy under an RBF kernel, and its p-value."""
    both = np.concatenate([a, b])
    bandwidth = midspan.pdist_median(both)
    kernel = np.exp(-midspan.cdist(both, squared=True) / (2 * bandwidth**2))

    # The first row of weights is the true split, and the others are random ones.
    split = np.repeat([1 / len(a), -1 / len(b)], [len(a), len(b)])
    weights = np.array([split, *(rng.permutation(split) for _ in range(shuffles))])
    discrepancies = (weights @ kernel * weights).sum(axis=1)
    return float(discrepancies[0]), float(np.mean(discrepancies >= discrepancies[0]))


threes, eights = rng.permutation(images[labels == 3]), rng.permutation(images[labels == 8])
samples = {
    "threes and other threes": (threes[:90], threes[90:]),
    "threes and a mix with 30% eights": (threes[:90], np.concatenate([threes[120:], eights[:27]])),
}
results = {name: two_sample_test(a, b) for name, (a, b) in samples.items()}
for name, (discrepancy, p_value) in results.items():
    print(f"{name}: squared discrepancy {discrepancy:.4f}, p = {p_value:.3f}")

"""Runs the Python examples, and compares what they compute with SciPy and NumPy."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.ndimage import median_filter
from scipy.spatial.distance import cdist, pdist
from scipy.stats import norm

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name):
    return runpy.run_path(str(EXAMPLES / name))


def test_two_sample_test():
    found = run("two_sample_test.py")
    for (a, b), (discrepancy, _) in zip(
        found["samples"].values(), found["results"].values(), strict=True
    ):
        bandwidth = np.quantile(pdist(np.concatenate([a, b])), 0.5, method="lower")
        means = [
            np.exp(-cdist(*sets, "sqeuclidean") / (2 * bandwidth**2)).mean()
            for sets in [(a, a), (b, b), (a, b)]
        ]
        assert discrepancy == pytest.approx(means[0] + means[1] - 2 * means[2], rel=1e-9)
    (_, same), (_, mixed) = found["results"].values()
    assert mixed < 0.01
    assert same > 0.05


def test_near_duplicates():
    found = run("near_duplicates.py")
    expected = np.triu(cdist(found["images"], found["images"]) <= found["radius"], 1).nonzero()
    assert len(expected[0]) > 0
    assert np.array_equal([found["first"], found["second"]], expected)
    assert found["copied"].tolist() == list(range(0, 1000, 100))


def test_image_stack():
    found = run("image_stack.py")
    frames = np.where(found["dead"], np.nan, found["frames"])
    centre = np.nanmedian(frames, axis=0)
    sigma = np.nanmedian(abs(frames - centre), axis=0) / norm.ppf(0.75)
    expected = np.mean(frames, axis=0, where=abs(frames - centre) <= 4 * sigma)
    np.testing.assert_allclose(found["image"], expected, rtol=1e-12)
    image, median, plain = (np.std(found[k] - found["sky"]) for k in ("image", "centre", "plain"))
    assert image < median < plain / 10


def test_denoise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = run("denoise.py")
    assert np.array_equal(found["restored"], median_filter(found["noisy"], (5, 5, 1)))
    assert found["error"](found["restored"]) < found["error"](found["noisy"]) / 5
    assert (tmp_path / "denoised.png").exists()


def test_clustering():
    found = run("clustering.py")
    expected = fcluster(linkage(pdist(found["images"]), "ward"), 10, "maxclust")
    assert np.array_equal(found["clusters"], expected)

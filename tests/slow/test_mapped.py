"""Mapped files of about 28 GiB, at most two at a time in pytest's temporary directory. Linux only.

The data repeats with a prime period, so that every result has a cheap reference of its own.
"""

import os
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import midspan

GIB = 1 << 30
STACK_BYTES = 28 * GIB
ELEMENTS = STACK_BYTES // 2

# Element i of the stack is SCENE[i % len(SCENE)] + NOISE[i % len(NOISE)].
SCENE = np.random.default_rng(0).integers(0, 1 << 15, 1 << 16, np.uint16)
NOISE = np.random.default_rng(1).integers(0, 1 << 15, 251, np.uint16)


def stack_period():
    return np.tile(SCENE, len(NOISE)) + np.tile(NOISE, len(SCENE))


def write_stack(path):
    period = stack_period()
    with path.open("wb") as file:
        for first in range(0, ELEMENTS, len(period)):
            file.write(period[: ELEMENTS - first].data)


@contextmanager
def scratch_file(directory, size):
    free = shutil.disk_usage(directory).free
    assert free > size + 4 * GIB, f"{directory} has only {free / GIB:.0f} GiB free; set TMPDIR"
    path = directory / "data"
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def disk_bytes(direction):
    fields = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(fields[f"{direction}_bytes"])


def measure(name, path, direction, job):
    """Runs a job with the file out of the cache. Also returns its traffic, in file sizes."""
    with path.open("rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    before, start = disk_bytes(direction), time.perf_counter()
    result = job()
    seconds = time.perf_counter() - start
    size = path.stat().st_size
    traffic = (disk_bytes(direction) - before) / size
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    print(
        f"\n{name}: {seconds:.1f} s, {direction} {traffic:.2f} x the file's {size / GIB:.1f} GiB"
        f" (RAM: {memory / GIB:.1f} GiB)"
    )
    return result, traffic


def median_of_file(path, shape, axis):
    return measure(
        f"median of {shape}, axis={axis}",
        path,
        "read",
        lambda: midspan.median(np.memmap(path, np.uint16, "r", shape=shape), axis),
    )


@pytest.fixture(scope="class")
def stack(tmp_path_factory):
    with scratch_file(tmp_path_factory.mktemp("stack"), STACK_BYTES) as path:
        write_stack(path)
        yield path


class TestMedian:
    # One for each regime: sorting networks, rows and streaming.
    @pytest.mark.parametrize("frames", [112, 57344, 114688])
    def test_a_stack_is_read_once(self, stack, frames):
        pixels = ELEMENTS // frames
        assert pixels % len(SCENE) == 0
        result, traffic = median_of_file(stack, (frames, pixels), 0)
        phases = np.arange(len(NOISE))[:, None] + np.arange(frames) * pixels
        noise = np.sort(NOISE[phases % len(NOISE)])[:, (frames - 1) // 2]
        assert np.array_equal(result, np.resize(SCENE, pixels) + np.resize(noise, pixels))
        assert 0.99 < traffic < 1.25

    def test_more_than_2_to_the_32_elements(self, stack):
        result, traffic = median_of_file(stack, (ELEMENTS,), None)
        period = stack_period()
        repeats, rest = divmod(ELEMENTS, len(period))
        counts = repeats * np.bincount(period, minlength=1 << 16)
        counts += np.bincount(period[:rest], minlength=1 << 16)
        assert result == np.searchsorted(counts.cumsum(), (ELEMENTS - 1) // 2, side="right")
        assert 0.99 < traffic < 2.25  # the sample, then the pass

    def test_a_filter_from_one_file_into_another(self, stack, tmp_path):
        shape = (ELEMENTS // len(SCENE), len(SCENE))
        image = np.memmap(stack, np.uint16, "r", shape=shape)
        with scratch_file(tmp_path, STACK_BYTES) as path:
            out = np.memmap(path, np.uint16, "w+", shape=shape)
            measure(
                f"filter of {shape}",
                stack,
                "read",
                lambda: midspan.median_filter(image, 3, mode="wrap", out=out).flush(),
            )
            for row in [*range(0, len(image), 997), len(image) - 1]:
                rows = image[np.arange(row - 1, row + 2) % len(image)]
                box = np.concatenate([np.roll(rows, shift, 1) for shift in (-1, 0, 1)])
                assert np.array_equal(out[row], np.sort(box, 0)[4]), row


def test_pdist_of_more_than_2_to_the_32_pairs_into_a_file(tmp_path):
    rows, period = 120_000, 1009
    pairs = rows * (rows - 1) // 2
    points = np.random.default_rng(2).standard_normal((period, 16), np.float32)
    table = np.linalg.norm(points.astype(float)[:, None] - points, axis=2)

    with scratch_file(tmp_path, 4 * pairs) as path:
        x = np.resize(points, (rows, 16))
        out = np.memmap(path, np.float32, "w+", shape=pairs)
        measure(f"pdist of {x.shape}", path, "write", lambda: midspan.pdist(x, out=out).flush())
        with path.open("rb") as file:
            for i in range(rows - 1):
                found = np.frombuffer(file.read(4 * (rows - 1 - i)), np.float32)
                exact = np.roll(table[i % period], -(i + 1))
                whole = len(found) // period * period
                for part in found[:whole].reshape(-1, period), found[None, whole:]:
                    if part.size:
                        wanted = exact[: part.shape[1]]
                        assert np.all(part.min(0) >= wanted * (1 - 1e-5)), i
                        assert np.all(part.max(0) <= wanted * (1 + 1e-5)), i
            assert file.tell() == 4 * pairs

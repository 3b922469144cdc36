"""Combines masked 16-bit frames into one clean image, clipping outliers by the median and the MAD.

Give it a file name, such as stack.png, to draw the result too. That needs Matplotlib.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import midspan

FRAMES, HEIGHT, WIDTH, NOISE = 24, 120, 160, 30
rng = np.random.default_rng(0)

# A made-up sky: a faint galaxy and some stars.
y, x = np.mgrid[:HEIGHT, :WIDTH]
sky = 1000 + 250 * np.exp(-np.hypot((x + y - 140) / 40, (x - y - 20) / 14))
for row, column in rng.random((50, 2)) * (HEIGHT, WIDTH):
    sky += rng.lognormal(5.5, 1) * np.exp(-((x - column) ** 2 + (y - row) ** 2) / 3)

# Each frame has noise and cosmic rays, and some a satellite's trail. Dead columns are known.
frames = rng.normal(sky, NOISE, (FRAMES, HEIGHT, WIDTH)).astype(np.uint16)
frames[rng.random(frames.shape) < 0.002] = 65535
for frame in frames[::8]:
    frame[abs(y - HEIGHT / 2 - rng.normal(0, 20) - rng.normal(0, 0.6) * (x - WIDTH / 2)) < 1] = 9000
dead = np.broadcast_to(rng.random((FRAMES, 1, WIDTH)) < 0.04, frames.shape)
frames[dead] = 0

with tempfile.TemporaryDirectory() as directory:
    path = Path(directory, "stack.npy")
    np.save(path, frames)
    stack = np.ma.array(np.load(path, mmap_mode="r"), mask=dead)  # may be larger than memory

    centre = midspan.median(stack, axis=0, even="mean")
    sigma = midspan.mad(stack, axis=0, scale="normal")

    # The mean of what is left has less noise than the median.
    total, count = np.zeros((2, HEIGHT, WIDTH))
    for frame in stack:
        kept = (abs(frame - centre) <= 4 * sigma).filled(False)
        total += np.where(kept, frame, 0)
        count += kept
    image, plain = total / count, stack.mean(axis=0)

for name, estimate in ("plain mean", plain), ("median", centre), ("clipped mean", image):
    print(f"error of the {name}: {np.sqrt(np.mean((estimate - sky) ** 2)):.1f}")

if __name__ == "__main__" and len(sys.argv) > 1:
    import matplotlib.pyplot as plt

    black, white = midspan.quantile(image, [0.01, 0.99])
    panels = {"One frame": frames[0], "Before: the mean": plain, "After: the clipped mean": image}
    figure, axes = plt.subplots(1, 3, figsize=(7.5, 2.2), layout="constrained")
    for axis, (title, pixels) in zip(axes, panels.items(), strict=True):
        axis.imshow(pixels, "gray", vmin=black, vmax=white, interpolation="nearest")
        axis.set_title(title, fontsize=10)
        axis.axis("off")
    figure.savefig(sys.argv[1], dpi=100)

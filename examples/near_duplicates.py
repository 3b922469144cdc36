"""Finds digits that were written almost alike, and held-out ones that copy a training one."""

from pathlib import Path

import numpy as np

import midspan

digits = np.loadtxt(Path(__file__).with_name("digits.csv"), delimiter=",", dtype=np.float32)
images = digits[:, :64]

# Neither call stores the matrix of distances, so the same lines serve far larger sets.
typical = midspan.median(midspan.nearest(images)[0])
radius = 0.6 * typical
first, second, distances = midspan.within(images, radius=radius)
print(
    f"a digit's nearest is typically {typical:.1f} away; {len(first)} pairs are within {radius:.1f}"
)

closest = distances.argmin()
pair = first[closest], second[closest]
print(f"the closest are images {pair[0]} and {pair[1]}, {distances[closest]:.1f} apart:")
for lines in zip(*(images[index].reshape(8, 8).astype(int) for index in pair), strict=True):
    print(*("".join(" .:*#"[pixel // 4] * 2 for pixel in line) for line in lines), sep="   ")

# Ten training images leak into the held-out set, dimmed. The cosine is blind to brightness.
training, held_out = images[:1200], np.concatenate([images[1200:], 0.7 * images[:1000:100]])
gaps, sources = midspan.nearest(held_out, training, metric="cosine")
copied = sources[gaps < 1e-6]
print(f"the held-out set has copies of the training images {copied.tolist()}")

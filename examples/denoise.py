"""Removes speckles from a colour picture, and saves it before and after as denoised.png."""

from pathlib import Path

import numpy as np
from PIL import Image

import midspan

# Twelve handwritten digits, enlarged, each in an ink of its own.
digits = np.loadtxt(Path(__file__).with_name("digits.csv"), delimiter=",")[:12, :64]
strokes = digits.reshape(3, 4, 8, 8).swapaxes(1, 2).reshape(24, 32).astype(np.float32)
inked = np.asarray(Image.fromarray(strokes).resize((320, 240), Image.Resampling.BICUBIC)) > 7
rng = np.random.default_rng(0)
inks = rng.choice([20, 90, 170], (3, 4, 3)).repeat(80, 0).repeat(80, 1)
picture = np.where(inked[..., None], inks, (250, 245, 230)).astype(np.uint8)

# Three samples in ten are stuck at black or at white.
chance = rng.random(picture.shape)
noisy = picture.copy()
noisy[chance < 0.15] = 0
noisy[chance > 0.85] = 255

restored = midspan.median_filter(noisy, (5, 5, 1))  # each colour by itself


def error(image: np.ndarray) -> float:
    return float(np.abs(image.astype(int) - picture).mean())


print(f"mean error: {error(noisy):.1f} with the speckles, {error(restored):.1f} after the filter")
Image.fromarray(np.hstack([noisy, restored])).quantize(128).save("denoised.png", optimize=True)

"""Pictures of a bar, a post or a ring, anywhere on a noisy ground."""

from pathlib import Path

import numpy as np
from PIL import Image

NAMES = np.array(["bar", "post", "ring"])


def drawings(count, height=12, width=12, seed=0):
    rng = np.random.default_rng(seed)
    pictures, labels = rng.integers(0, 40, (count, height, width), np.uint8), np.arange(count) % 3
    marks = np.zeros((3, 5, 5), np.uint8)
    marks[0, 2], marks[1, :, 2], marks[2, ::4], marks[2, :, ::4] = 215, 215, 215, 215
    for picture, label in zip(pictures, labels, strict=True):
        top, left = rng.integers(1, height - 5), rng.integers(1, width - 5)
        picture[top : top + 5, left : left + 5] += marks[label]
    return pictures, NAMES[labels]


def coloured(pictures):
    return np.stack([pictures, pictures // 2, 255 - pictures], axis=-1)


def save_folder(folder, pictures, labels, suffix="png", **options):
    """Gives the files, in the order of the pictures."""
    files = [Path(folder, label, f"{index}.{suffix}") for index, label in enumerate(labels)]
    for file, picture in zip(files, pictures, strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
        image.save(file, **options)
    return files

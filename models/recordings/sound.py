"""Sound files, which are read a stretch at a time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import soundfile
from numpy.typing import NDArray

from gatewood.models.errors import InputError

_DEPTHS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_24": 24, "PCM_32": 32, "FLOAT": None, "DOUBLE": None}
USUAL_DEPTH = 16


@dataclass(frozen=True)
class Sound:
    """Sliced by time like an array of samples by time and channel."""

    path: Path
    shape: tuple[int, int]
    rate: float
    depth: int | None
    """The bits of a sample, unless it is a float."""
    full_scale: float = 1
    """Above 1, the samples are whole numbers."""

    @classmethod
    def open(cls, path: Path) -> Self:
        with _opened(path) as file:
            depth = _DEPTHS.get(file.subtype, USUAL_DEPTH)
            return cls(path.absolute(), (file.frames, file.channels), file.samplerate, depth)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, times: slice) -> NDArray:
        start, stop, _ = times.indices(len(self))
        scale = self.full_scale
        kind = (
            f"int{self.depth}" if self.depth in (16, 32) and scale == 2 ** (self.depth - 1) else ""
        )
        try:
            with _opened(self.path) as file:
                file.seek(start)
                samples = file.read(stop - start, kind or "float64", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise InputError(f"{self.path} is damaged; save or copy it again") from error
        if len(samples) < stop - start or not np.isfinite(samples).all():
            raise InputError(f"{self.path} is cut short, or lacks samples; save or copy it again")
        return samples if kind or scale == 1 else np.rint(samples * scale).clip(-scale, scale - 1)


def _opened(path: Path) -> soundfile.SoundFile:
    try:
        return soundfile.SoundFile(bytes(path))
    except soundfile.LibsndfileError as error:
        # A file that is missing or locked gets the system's own message.
        path.open("rb").close()
        raise InputError(
            f"this is not a sound that can be read ({error.error_string}); save it again as WAV"
        ) from error

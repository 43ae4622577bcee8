"""Things that go wrong on a serial line."""

import random
from collections.abc import Callable

from gatewood.boards.protocol import END, ESCAPE, FILL, MARKER, START


def _stray(rng: random.Random) -> bytes:
    """As often as not, a byte that means something to the protocol."""
    return bytes([rng.choice([START, END, ESCAPE, FILL, 0, *MARKER, *rng.randbytes(8)])])


DAMAGE: dict[str, Callable[[int, random.Random], bytes]] = {
    "a dropped byte": lambda byte, rng: b"",
    "an added byte": lambda byte, rng: _stray(rng) + bytes([byte]),
    "a doubled byte": lambda byte, rng: bytes([byte, byte]),
    "a flipped bit": lambda byte, rng: bytes([byte ^ 1 << rng.randrange(8)]),
    "a replaced byte": lambda byte, rng: _stray(rng).replace(bytes([byte]), bytes([byte ^ 0x55])),
    "a burst of noise": lambda byte, rng: b"".join(_stray(rng) for _ in range(rng.randint(2, 12))),
}


class Fault:
    """Passes bytes on, but for the one at `position`, which it replaces with what `harm` gives."""

    def __init__(self, position: int, harm: Callable[[int], bytes]) -> None:
        self._position, self._harm = position, harm
        self.struck = False

    def __call__(self, content: bytes) -> bytes:
        position = self._position
        self._position -= len(content)
        if not 0 <= position < len(content):
            return content
        self.struck = True
        return content[:position] + self._harm(content[position]) + content[position + 1 :]

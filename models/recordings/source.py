"""What training settled about its recordings, so that new ones are cut and read the same way."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from numpy.typing import NDArray

from gatewood.models.encoding.raw import Word

if TYPE_CHECKING:
    from gatewood.models.data.table import Table


@dataclass(frozen=True, kw_only=True)
class LogColumns:
    """What each column of a log is for."""

    every: tuple[str, ...]
    """In their order, to read a log that has no header by position."""
    named: bool
    """Whether a header named them."""
    channels: tuple[str, ...]
    target: str | None = None
    clock: str | None = None
    person: str | None = None
    markers: tuple[str, ...] = ()
    """Those that change from one take to the next, and never within one."""


class SheetColumns(NamedTuple):
    """Those that hold no samples, in a table that has a take on each line."""

    target: str | None
    person: str | None
    ignored: tuple[str, ...]
    width: int
    """The number of all its columns."""


@dataclass(frozen=True, kw_only=True)
class Source:
    window: int
    hop: int
    """Samples from one window's start to the next."""
    words: tuple[Word, ...]
    """One for each channel."""
    rate: float | None = None
    """Samples a second."""
    columns: LogColumns | None = None
    """If training had logs."""
    sheet: SheetColumns | None = None
    averages: bool = False
    """Whether the target changes all the time, so that a window's is the mean of its samples'."""
    full_scale: float | None = None
    """The value of a sound's loudest sample, if training had sounds."""
    pads: bool = False
    """Whether training had takes of different lengths."""

    @property
    def channels(self) -> tuple[str, ...]:
        numbered = tuple(f"x{index}" for index in range(len(self.words)))
        return self.columns.channels if self.columns else numbered

    def windows(self, table: "Table") -> NDArray:
        """Integers by window, time and channel, each within its word. C-contiguous."""
        # Generators and benches load models but read no tables, and pandas is slow to import.
        from gatewood.models.recordings.cutting import cut

        return cut(table, self).integers()

    def batches(self, table: "Table") -> Iterator[NDArray]:
        """The same windows, a few megabytes at a time."""
        from gatewood.models.recordings.cutting import cut

        return cut(table, self).batches()

    def truth(self, table: "Table", classes: tuple[Any, ...]) -> NDArray:
        """Each window's index among `classes`, or -1; with no classes, its quantity, or NaN."""
        from gatewood.models.recordings.cutting import cut

        return cut(table, self).truth(classes)

    def layout(self) -> dict[str, Any]:
        """The manifest's entries. A channel's `position` is that of its lowest bit in a beat."""
        positions = accumulate((word.bits for word in self.words), initial=0)
        channels = [
            {"name": name, "position": position} | vars(word)
            for name, word, position in zip(self.channels, self.words, positions, strict=False)
        ]
        return {"window": self.window, "hop": self.hop, "rate": self.rate, "channels": channels}

    def to_json(self) -> dict[str, Any]:
        columns = self.columns and vars(self.columns)
        return vars(self) | {"words": [str(word) for word in self.words], "columns": columns}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        entries: dict[str, Any] = content | {"words": tuple(map(Word.parse, content["words"]))}
        if saved := content["columns"]:
            lists = {key: tuple(saved[key]) for key in ("every", "channels", "markers")}
            entries["columns"] = LogColumns(**saved | lists)
        if saved := content.get("sheet"):
            target, person, ignored, width = saved
            entries["sheet"] = SheetColumns(target, person, tuple(ignored), width)
        return cls(**entries)

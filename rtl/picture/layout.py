"""What a picture's core must hold, and when each part of it works."""

from dataclasses import dataclass, replace
from functools import cached_property

from gatewood.boards.devices import DEVICES
from gatewood.models.errors import InputError
from gatewood.models.picture.golden import Region, SlidingForest
from gatewood.models.picture.planes import EDGES, Channel
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.lib.lfsr import lfsr_bits
from gatewood.rtl.lib.schedule import stage_period
from gatewood.rtl.lib.votes.layout import VoteLayout
from gatewood.rtl.needs import BLOCK_SHAPES

LONGEST_PATH = 14
"""In gate delays, unpipelined: from a line buffer through a difference and a tree to its flag."""
DEFAULT_CHIP = DEVICES["up5k"]
"""With no board, the block RAMs are planned for this."""


@dataclass(frozen=True)
class Layout:
    model: SlidingForest
    options: CoreOptions

    def __post_init__(self) -> None:
        if self.options.engine:
            raise InputError("a picture's core has one engine; leave out --engine")
        # A line buffer's word must be written before the next line asks for it.
        if (width := self.model.planes.width) < (least := max(5, self.model.planes.block + 3)):
            raise InputError(f"the pictures are {width} pixels wide, and this core needs {least}")

    @cached_property
    def pipelined(self) -> bool:
        return stage_period(self.options) < LONGEST_PATH

    @property
    def family(self) -> str:
        return (self.options.board or DEFAULT_CHIP).family

    @property
    def columns(self) -> int:
        """A part of a block at the right counts as a cell, which no tree reads."""
        return -(-self.model.planes.width // self.model.planes.block)

    @property
    def lines(self) -> int:
        return -(-self.model.planes.height // self.model.planes.block)

    @cached_property
    def regions(self) -> dict[Region, list[int]]:
        """The trees that watch each. Their flags stand in this order."""
        regions: dict[Region, list[int]] = {}
        for index, tree in enumerate(self.model.trees):
            regions.setdefault(tree.region, []).append(index)
        return dict(sorted(regions.items()))

    @cached_property
    def reach(self) -> dict[tuple[int, int], int]:
        """How far to the left any literal reads, by plane and lines up."""
        literals = {literal for tree in self.model.trees for literal in tree.literals}
        return {(plane, up): left for plane, up, left, _ in sorted(literals)}

    @cached_property
    def heights(self) -> dict[int, int]:
        """How many lines up each plane is read, for those that are."""
        return dict(self.reach.keys())

    @cached_property
    def channels(self) -> set[Channel]:
        return {self.model.planes.planes[plane].channel for plane in self.heights}

    @property
    def bands(self) -> list[int]:
        """The bytes of a pixel that are read."""
        if not self.model.planes.colour:
            return [0] if self.channels else []
        reads = {"red": (0, 1), "blue": (1, 2)}
        return sorted({band for name in self.channels for band in reads.get(name, (0, 1, 2))})

    @property
    def toned(self) -> bool:
        return bool(self.model.planes.tones and self.channels & EDGES)

    @property
    def line_bits(self) -> int:
        """What the line buffer keeps of each column."""
        return sum(self.heights.values()) + 8 * ("down" in self.channels)

    @property
    def block_sum_bits(self) -> int:
        return 8 + 2 * (self.model.planes.block.bit_length() - 1)

    @property
    def pixel_rams(self) -> int:
        """The block RAMs of all but the votes."""
        sums = self.block_sum_bits * len(self.bands) * (self.model.planes.block > 1)
        depth, shapes = 2 ** lfsr_bits(self.columns + 1), BLOCK_SHAPES[self.family]
        return self.toned + sum(
            min(-(-depth // deep) * -(-bits // wide) for deep, wide in shapes)
            for bits in (self.line_bits, sums)
        )

    @cached_property
    def votes(self) -> VoteLayout:
        """Where block RAM is short, the table is packed, and then nearby lanes may pack better."""
        model, order = self.model, [tree for trees in self.regions.values() for tree in trees]
        family = self.options.board.family if self.options.board else "ecp5"
        asked = VoteLayout.of(
            model.votes[order], model.biases, model.lanes, self.pipelined, family, model.answer
        )
        nearby = [asked.lanes + more for more in (0, 1, -1, 2, -2) if asked.lanes + more > 0]
        packed = [replace(asked, packed=True, lanes=lanes) for lanes in nearby]
        packed += [replace(each, family=self.family) for each in packed]
        room = (self.options.board or DEFAULT_CHIP).block_rams - self.pixel_rams
        fitting = (each for each in [asked, *packed] if each.blocks(self.family)[0] <= room)
        return next(fitting, packed[0])

    @property
    def cell_clock(self) -> int:
        """This and those below count from the beat of a cell's last pixel. Its mean is ready."""
        return (2 + self.pipelined) * (self.model.planes.block > 1)

    @property
    def level_clock(self) -> int:
        """Grey, red and blue are ready, and the line buffer and the tones are addressed."""
        return self.cell_clock + (1 + self.pipelined) * self.model.planes.colour

    @property
    def tone_clock(self) -> int:
        return self.level_clock + 1 + self.pipelined

    @property
    def plane_clock(self) -> int:
        return self.tone_clock + 2 * self.pipelined * bool(self.channels & EDGES)

    @property
    def flag_clock(self) -> int:
        """Pipelined, the window and the trees take a clock each."""
        return self.plane_clock + 2 * self.pipelined

    @property
    def latency(self) -> int:
        return 1 + self.flag_clock - self.votes.rom_clocks + self.votes.latency

    @property
    def interval(self) -> int:
        return self.model.planes.height * self.model.planes.width + self.latency

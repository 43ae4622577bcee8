"""The chips that a board may carry, by the name of nextpnr's option for each."""

from typing import NamedTuple


class Chip(NamedTuple):
    family: str
    part: str
    luts: int
    block_rams: int
    dsps: int


DEVICES = {
    "lp1k": Chip("ice40", "iCE40LP1K", 1280, 16, 0),
    "lp8k": Chip("ice40", "iCE40LP8K", 7680, 32, 0),
    "hx1k": Chip("ice40", "iCE40HX1K", 1280, 16, 0),
    "hx8k": Chip("ice40", "iCE40HX8K", 7680, 32, 0),
    "up5k": Chip("ice40", "iCE40UP5K", 5280, 30, 8),
    # nextpnr offers a 12F all of a 25F. These are the sizes that the chip is sold with.
    "12k": Chip("ecp5", "LFE5U-12F", 12144, 32, 28),
    "25k": Chip("ecp5", "LFE5U-25F", 24288, 56, 28),
    "45k": Chip("ecp5", "LFE5U-45F", 43848, 108, 72),
    "85k": Chip("ecp5", "LFE5U-85F", 83640, 208, 156),
    "um-25k": Chip("ecp5", "LFE5UM-25F", 24288, 56, 28),
    "um-45k": Chip("ecp5", "LFE5UM-45F", 43848, 108, 72),
    "um-85k": Chip("ecp5", "LFE5UM-85F", 83640, 208, 156),
    "um5g-25k": Chip("ecp5", "LFE5UM5G-25F", 24288, 56, 28),
    "um5g-45k": Chip("ecp5", "LFE5UM5G-45F", 43848, 108, 72),
    "um5g-85k": Chip("ecp5", "LFE5UM5G-85F", 83640, 208, 156),
}

"""Reading an ECP5 bitstream back, and comparing it with the configuration that nextpnr wrote."""

import re
from pathlib import Path

from gatewood.flows.errors import MismatchError
from gatewood.flows.tools import run_tool

Settings = dict[tuple[str, str], str]
"""Each value, by its tile or block RAM and its name."""

_EXACT = re.compile(r"\S+:PLC2 .*|\S+:CIB\w* arc: .*|\d+ .*")
"""Logic, routing and the content of block RAM. Elsewhere a route is compared if both sides name it.

The modes of pins, block RAMs and DSP blocks are not: within one tile, several have the same bits.
"""
_UNSEEN = re.compile(
    # Defaults set no bit, so the unpacker leaves them out.
    r"arc: F\d F\w+_SLICE|.*\.(INIT 1{16}|MODE LOGIC|CEMUX CE|CLKMUX CLK|LSRMUX LSR|WREMUX WRE"
    r"|SRMODE LSR_OVER_CE|LSRMODE LSR|REGSET SET|SD 1|INJECT1_\d (YES|_NONE_))"
)


def read_back(bitstream: Path, configuration: Path, native: bool = False) -> int:
    """The number of settings compared. Both files lie in a work folder."""
    unpacked = bitstream.with_name("unpacked.config")
    run_tool("ecpunpack", [bitstream.name, unpacked.name], bitstream.parent, native=native)
    meant, found = _settings(configuration), _settings(unpacked)
    compared = {key for key in meant.keys() & found.keys() if key[1].startswith("arc:")}
    compared |= {key for key in meant.keys() | found.keys() if _EXACT.fullmatch(" ".join(key))}
    for key in sorted(compared):
        if meant.get(key) != found.get(key):
            raise MismatchError(
                f"the bitstream differs from what nextpnr routed: at {' '.join(key)} it has "
                f"{found.get(key, 'the default')}, not {meant.get(key, 'the default')}. "
                "Please report it, and try another ecppack (--native)"
            )
    return len(compared)


def _settings(configuration: Path) -> Settings:
    settings: Settings = {}
    for section in re.split(r"^\.", configuration.read_text(), flags=re.MULTILINE)[1:]:
        heading, *lines = filter(None, section.splitlines())
        kind, *places = heading.split()
        if kind == "bram_init":
            settings |= {(places[0], f"line {row}"): line for row, line in enumerate(lines)}
        elif kind.startswith("tile"):
            seen = [line.rpartition(" ") for line in lines if not _UNSEEN.fullmatch(line)]
            settings |= {(place, name): value for place in places for name, _, value in seen}
    return settings

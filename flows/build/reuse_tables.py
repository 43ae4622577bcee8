"""Putting a model's tables into the block RAMs of a netlist, or of a routed chip.

Synthesis cuts a table into block RAMs as it likes, and does not say how. So a reloadable chip is
built with noise in its tables. Each column of a block RAM then matches just one slice of the noise,
and that slice of a real table takes its place. IceStorm's icebram and Trellis's ecpbram work in the
same way, but not on the netlist, which is what a build checks.
"""

import json
import re
from hashlib import shake_128
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.flows.errors import ToolError
from gatewood.models.encoding.words import byte_count, from_ints, to_bits, to_ints

Bits = NDArray[np.uint8]
"""By row and column."""

_TABLE = re.compile(
    r"^reg \[(?P<top>\d+):0\] +(?P<name>table_\w+_words) \[0:(?P<depth>\d+)-1\];\n"
    r"(?P<content>(?:initial (?P=name)\[.*\n)+|\ninitial begin: INITIALIZE(?s:.*?)\nend\n)\n*",
    re.MULTILINE,
)
_WORD = re.compile(r"\] = (?:\d+'(h))?(\w+);")
_ROUTED = re.compile(r"^(\.ram_data .*\n|\.bram_init .*\n)((?:[0-9a-f ]+\n)+)", re.MULTILINE)
ROWS = {"ice40": 256, "ecp5": 512}
"""Of a block RAM. At a narrower width, a row holds up to 32 neighbouring words."""
FEWEST_ROWS = 32
"""Of noise in a column. With fewer, two slices might be alike."""


def without_tables(verilog: str) -> str:
    """All of a chip's Verilog that must be the same for another model."""
    return _TABLE.sub(r"\g<name> \g<top> \g<depth>\n", verilog)


def with_noise(verilog: str) -> str:
    """Each table is also made deep enough to be found again, and is forced into block RAM."""

    def table(match: re.Match[str]) -> str:
        name, noise = match["name"], _noise(match)
        words = to_ints(np.packbits(noise, axis=1, bitorder="little"))
        lines = [f'(* ram_style = "block" *) reg [{match["top"]}:0] {name} [0:{len(words)}-1];']
        lines += [f"initial {name}[{i}] = {noise.shape[1]}'h{w:x};" for i, w in enumerate(words)]
        return "\n".join([*lines, ""])

    return _TABLE.sub(table, verilog)


def _noise(table: re.Match[str]) -> Bits:
    """The added rows lie in block RAMs that the table takes anyway, if it is under 16,384 deep."""
    width, depth = int(table["top"]) + 1, int(table["depth"])
    depth, step = max(depth, 2048 // width), 256 if depth <= 8192 else 1024
    depth += -depth % step
    drawn = shake_128(table["name"].encode()).digest(depth * byte_count(width))
    return to_bits(np.frombuffer(drawn, np.uint8).reshape(depth, -1), width)


def _content(table: re.Match[str]) -> Bits:
    """MyHDL writes a table whose words are all alike as a loop, with one word."""
    width, depth = int(table["top"]) + 1, int(table["depth"])
    words = [int(digits, 16 if base else 10) for base, digits in _WORD.findall(table["content"])]
    return np.broadcast_to(to_bits(from_ints(words, width), width), (depth, width))


class Filler:
    """Swaps the noise in the tools' files for the tables of some Verilog."""

    def __init__(self, verilog: str, family: str) -> None:
        self._rows, self._names = ROWS[family], set()
        self._slices: dict[bytes, tuple[str, Bits]] = {}
        for table in _TABLE.finditer(verilog):
            noise, content = _noise(table), _content(table)
            self._names.add(table["name"])
            for stride in (2**power for power in range(6)):
                both = (self._columns(bits, len(noise), stride) for bits in (noise, content))
                for blank, real in zip(*both, strict=True):
                    if blank[FEWEST_ROWS // 4 :].any():
                        self._slices[blank.tobytes()] = table["name"], real

    def netlist(self, text: str) -> str:
        design, found = json.loads(text), set[str]()
        for module in design["modules"].values():
            for cell in module["cells"].values():
                if cell["type"].startswith(("SB_RAM40_4K", "DP16KD")):
                    self._fill_cell(cell["parameters"], found)
        self._check_all(found)
        return json.dumps(design)

    def routed(self, text: str) -> str:
        """Both families' files have hexadecimal words, lowest first: of 256 bits, or of 9."""
        found = set[str]()

        def block(match: re.Match[str]) -> str:
            words = match[2].split()
            width = 9 if len(words[0]) == 3 else 256
            bits = to_bits(from_ints((int(word, 16) for word in words), width), width)
            filled = np.packbits(self._fill(bits, found), axis=1, bitorder="little")
            new = iter(to_ints(filled))
            return match[1] + re.sub(r"\w+", lambda old: f"{next(new):0{len(old[0])}x}", match[2])

        text = _ROUTED.sub(block, text)
        self._check_all(found)
        return text

    def _fill_cell(self, parameters: dict[str, Any], found: set[str]) -> None:
        names = sorted(name for name in parameters if re.fullmatch(r"INIT(VAL)?_[0-9A-F]+", name))
        digits = np.array([[*parameters[name][::-1].encode()] for name in names])
        filled = self._fill((digits == ord("1")).astype(np.uint8), found) + ord("0")
        for name, row in zip(names, filled, strict=True):
            parameters[name] = row[::-1].tobytes().decode()

    def _fill(self, bits: Bits, found: set[str]) -> Bits:
        """A block RAM with no noise in it is left as it is."""
        columns = bits.reshape(self._rows, -1).T.copy()
        slices = [self._slices.get(column.tobytes()) for column in columns]
        for column, each in zip(columns, slices, strict=True):
            if each:
                found.add(each[0])
                column[:] = each[1]
            elif column.any() and any(slices):
                raise _unknown_layout("a table")
        return columns.T.reshape(bits.shape)

    def _columns(self, bits: Bits, depth: int, stride: int) -> Bits:
        """Each bit of every `stride`-th word, over as many words as a block RAM has rows."""
        padded = np.pad(bits, ((0, depth - len(bits) + -depth % (self._rows * stride)), (0, 0)))
        banks = padded.reshape(-1, self._rows, stride * bits.shape[1])
        return banks.transpose(0, 2, 1).reshape(-1, self._rows)

    def _check_all(self, found: set[str]) -> None:
        for name in self._names - found:
            raise _unknown_layout(name)


def _unknown_layout(table: str) -> ToolError:
    return ToolError(
        f"the tools have laid {table} out in a way that Gatewood does not know. "
        "Please report it, and use YoWASP's tools (leave out --native)"
    )

"""The DSP blocks of an UP5K bitstream, which icebox_vlog leaves out of what it reads back.

Its comments name the net on each pin of each tile. Which pin is which port, and where each setting
lies, follow IceStorm's `icebox.py`. A block spans four tiles, upward from the one called `dsp0`.
"""

import re

_CONTROLS = {
    "CLK": (2, "global/clk"),
    "CE": (2, "global/cen"),
    "IRSTBOT": (0, "global/s_r"),
    "IRSTTOP": (1, "global/s_r"),
    "ORSTBOT": (2, "global/s_r"),
    "ORSTTOP": (3, "global/s_r"),
    "CI": (0, "4/in_0"),
    **{f"{port}HOLD": (tile, "0/in_0") for tile, port in enumerate("DBAC")},
    **{
        f"{port}{half}": (tile, f"{cell}/in_0")
        for cell, port in enumerate(["OHOLD", "OLOAD", "ADDSUB"], 1)
        for tile, half in [(0, "BOT"), (3, "TOP")]
    },
}
_ADDER = {
    "OUTPUT_SELECT": 2,
    "ADDSUB_LOWERINPUT": 2,
    "ADDSUB_UPPERINPUT": 1,
    "ADDSUB_CARRYSELECT": 2,
}
_SETTINGS = {
    **dict.fromkeys(["C_REG", "A_REG", "B_REG", "D_REG"], 1),
    **dict.fromkeys(["TOP_8x8_MULT_REG", "BOT_8x8_MULT_REG"], 1),
    **dict.fromkeys(["PIPELINE_16x16_MULT_REG1", "PIPELINE_16x16_MULT_REG2"], 1),
    **{half + name: width for half in ("TOP", "BOT") for name, width in _ADDER.items()},
    **dict.fromkeys(["MODE_8x8", "A_SIGNED", "B_SIGNED"], 1),
}
"""Their widths, in the order of their bits, of which each tile holds eight."""
_DISPLACED = {(0, 15): range(9, 14)}
"""Bits that lie from bit 3 of the tile above the block instead."""


def dsp_instances(verilog: str, unpacked: str) -> str:
    """An `SB_MAC16` for each block whose output is read, given icebox_vlog's commented Verilog."""
    nets = {}
    for net, comments in re.findall(r"^(?:wire|reg) ([^ ;]+).*\n((?:// \(.*\n)+)", verilog, re.M):
        for x, y, pin in re.findall(r"\((\d+), (\d+), '(.*)'\)", comments):
            nets[int(x), int(y), pin] = net
    tiles = {
        (int(x), int(y)): rows.split()
        for x, y, rows in re.findall(r"^\.\w+_tile (\d+) (\d+)\n((?:[01]+\n)+)", unpacked, re.M)
    }
    places = re.findall(r"^\.dsp0_tile (\d+) (\d+)", unpacked, re.M)
    return "".join(_instance(int(x), int(y), nets, tiles) for x, y in places)


def _instance(
    x: int, y: int, nets: dict[tuple[int, int, str], str], tiles: dict[tuple[int, int], list[str]]
) -> str:
    outputs = {bit: nets.get((x, y + bit // 8, f"mult/O_{bit}")) for bit in range(32)}
    if not any(outputs.values()):
        return ""

    def pin(tile: int, name: str) -> str:
        return nets.get((x, y + tile, f"lutff_{name}"), "1'b1" if name == "global/cen" else "1'b0")

    def setting(bit: int) -> str:
        displaced = _DISPLACED.get((x, y), range(0))
        tile, place = (4, 3 + displaced.index(bit)) if bit in displaced else divmod(bit, 8)
        return tiles[x, y + tile][place ^ 1][7]

    name, bits = f"dsp_{x}_{y}", iter(map(setting, range(sum(_SETTINGS.values()))))
    settings = {
        key: f"{width}'b" + "".join([next(bits) for _ in range(width)][::-1])
        for key, width in _SETTINGS.items()
    }
    ports = {port: pin(*place) for port, place in _CONTROLS.items()} | {"O": f"{name}_out"}
    for tile, port in enumerate("DBAC"):
        lines = (pin(tile, f"{cell}/in_{line}") for line in (1, 3) for cell in reversed(range(8)))
        ports[port] = f"{{{', '.join(lines)}}}"
    parameters, connections = (
        ", ".join(f".{key}({value})" for key, value in pairs.items()) for pairs in (settings, ports)
    )
    taps = "".join(f"assign {net} = {name}_out[{bit}];\n" for bit, net in outputs.items() if net)
    return f"wire [31:0] {name}_out;\nSB_MAC16 #({parameters}) {name} ({connections});\n{taps}"

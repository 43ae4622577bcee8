"""Moving flip-flops into the output registers of an ECP5's block RAMs, which Yosys leaves unused.

Without its register a block RAM answers in 5.8 ns, and with it in 1 ns.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

NEEDED_ABOVE_HZ = 120e6
PLAIN_FLIP_FLOP = {"CEMUX": "1", "CLKMUX": "CLK", "LSRMUX": "LSR", "REGSET": "RESET"}

Cell = dict[str, Any]


def use_output_registers(netlist: Path, top: str) -> None:
    """Rewrites each block RAM whose every output in use feeds just one plain flip-flop."""
    design = json.loads(netlist.read_bytes())
    module = design["modules"][top]
    cells, readers = module["cells"], defaultdict(list)
    for name, cell in cells.items():
        for net in _nets(cell, "input"):
            readers[net].append(name)
    for port in module["ports"].values():
        for net in port["bits"]:
            readers[net].append("")
    for ram in [cell for cell in cells.values() if cell["type"] == "DP16KD"]:
        pins = ram["connections"]
        read = {pin: readers[nets[0]] for pin, nets in pins.items() if pin[:2] == "DO" and nets}
        used = {pin: names for pin, names in read.items() if names}
        if all(
            len(names) == 1 and _only_delays(cells.get(names[0]), ram) for names in used.values()
        ):
            ram["parameters"] |= {"REGMODE_A": "OUTREG", "REGMODE_B": "OUTREG"}
            pins |= {pin: cells.pop(name)["connections"]["Q"] for pin, (name,) in used.items()}
    netlist.write_text(json.dumps(design))


def _nets(cell: Cell, direction: str) -> list[int | str]:
    pins = [pin for pin, way in cell["port_directions"].items() if way == direction]
    return [net for pin in pins for net in cell["connections"].get(pin, [])]


def _only_delays(cell: Cell | None, ram: Cell) -> bool:
    if not cell or cell["type"] != "TRELLIS_FF":
        return False
    pins, ram_pins = cell["connections"], ram["connections"]
    return (
        all(cell["parameters"].get(key, "").strip() == it for key, it in PLAIN_FLIP_FLOP.items())
        and all(ram_pins[clock] in (pins["CLK"], ["0"]) for clock in ("CLKA", "CLKB"))
        and pins["LSR"] == ram_pins["RSTA"] == ram_pins["RSTB"] == ["0"]
    )

"""A netlist from Yosys as a `Circuit`: what each of the two families' cells does.

They follow Yosys's `cells_sim.v`, and for the ECP5's block RAM the model in `primitives.py`.
"""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from gatewood.flows.errors import ToolError
from gatewood.flows.sim.circuit import AND, HIGH, LOW, MUX, NOT, OR, SAME, XOR, Circuit, Net
from gatewood.flows.sim.primitives import primitive_model
from gatewood.flows.tools import run_yosys, work_folder

_DSPS = {"SB_MAC16": "ice40", "MULT18X18D": "ecp5"}
_GATES = {
    "SB_CARRY": (0b11101000, "I0 I1 CI CO"),
    "$_NOT_": (NOT, "A Y"),
    "$_AND_": (AND, "A B Y"),
    "$_OR_": (OR, "A B Y"),
    "$_XOR_": (XOR, "A B Y"),
    "$_MUX_": (MUX, "A B S Y"),
}
"""Each one's table, then its inputs and its output."""
_PLL_OUTPUTS = {"SB_PLL40_CORE": "PLLOUTCORE", "SB_PLL40_PAD": "PLLOUTCORE", "EHXPLLL": "CLKOP"}
_MODELLED = {
    "SRMODE": "LSR_OVER_CE",
    "LSRMODE": "LSR",
    "WREMUX": "WRE",
    **{f"{clock}MUX": clock for clock in ("CLK", "CLKA", "CLKB", "WCK")},
}
"""Settings of which only one value is modelled: Gatewood's designs need no other."""


class _Cell:
    def __init__(self, description: dict[str, Any]) -> None:
        self.type: str = description["type"]
        self._parameters, self._connections = description["parameters"], description["connections"]

    def bus(self, port: str) -> list[Net]:
        """A bit that synthesis left open to choice reads as 0 on the chip."""
        bits = self._connections.get(port, [])
        return [bit if isinstance(bit, int) else int(bit == "1") for bit in bits]

    def __getitem__(self, port: str) -> Net:
        return (self.bus(port) or [LOW])[0]

    def text(self, parameter: str, default: str) -> str:
        return self._parameters.get(parameter, default).strip()

    def number(self, parameter: str) -> int:
        return int(self.text(parameter, "0").replace("x", "0"), 2)

    def bits(self, parameter: str, count: int) -> list[int]:
        number = self.number(parameter)
        return [number >> place & 1 for place in range(count)]


def read_netlist(netlist: Path, top: str) -> tuple[Circuit, dict[str, list[Net]]]:
    """The circuit of the module `top`, whose clock is `clk`, and the nets of its ports."""
    module = _without_dsps(netlist, top)
    expose_oscillator(module)
    cells = [_Cell(description) for description in module["cells"].values()]
    ports = _Cell({"type": top, "parameters": {}, "connections": _bits_by_name(module["ports"])})
    nets = [bit for bits in _bits_by_name(module["netnames"]).values() for bit in bits]
    circuit = Circuit(1 + max(net for net in nets if isinstance(net, int)))
    plls = [cell[_PLL_OUTPUTS[cell.type]] for cell in cells if cell.type in _PLL_OUTPUTS]
    clock = plls[0] if plls else ports["clk"]
    for cell in cells:
        _add(circuit, cell, clock)
    return circuit, {name: ports.bus(name) for name in module["ports"]}


def expose_oscillator(module: dict[str, Any]) -> None:
    """A chip's own oscillator, if it uses one, becomes the port `clk`."""
    for name, cell in list(module["cells"].items()):
        if cell["type"] == "SB_HFOSC":
            clock = {"bits": module["cells"].pop(name)["connections"]["CLKHF"]}
            module["ports"]["clk"], module["netnames"]["clk"] = (
                {"direction": "input", **clock},
                clock,
            )


def _bits_by_name(wires: dict[str, Any]) -> dict[str, list[Any]]:
    return {name: wire["bits"] for name, wire in wires.items()}


def _without_dsps(netlist: Path, top: str) -> dict[str, Any]:
    """A DSP block has too many modes to write out here, so its Verilog model becomes gates."""
    module = json.loads(netlist.read_bytes())["modules"][top]
    if not (dsps := {cell["type"] for cell in module["cells"].values()} & _DSPS.keys()):
        return module
    with work_folder() as work:
        shutil.copyfile(netlist, work / "chip.json")
        (work / "dsp.v").write_text("\n".join(primitive_model(_DSPS[dsp], dsp) for dsp in dsps))
        commands = [
            "read_json chip.json",
            # The chip ignores these leftovers, which can contradict each other.
            "setattr -unset init",
            "setundef -zero -params",
            "techmap -autoproc -map dsp.v",
            "setundef -zero -undriven",
            "opt -fine -nodffe -nosdff",
            "techmap",
            "opt -fast -nodffe -nosdff",
            "write_json gates.json",
        ]
        run_yosys(commands, work)
        return json.loads((work / "gates.json").read_bytes())["modules"][top]


def _add(circuit: Circuit, cell: _Cell, clock: Net) -> None:
    for parameter, value in _MODELLED.items():
        if (given := cell.text(parameter, value)) != value:
            raise _unknown(f"{cell.type} with {given}")
    match cell.type:
        case "SB_LUT4":
            circuit.lut(cell.number("LUT_INIT"), [cell[f"I{i}"] for i in range(4)], cell["O"])
        case "LUT4":
            circuit.lut(cell.number("INIT"), [cell[pin] for pin in "ABCD"], cell["Z"])
        case gate if gate in _GATES:
            table, pins = _GATES[gate]
            *inputs, output = (cell[pin] for pin in pins.split())
            circuit.lut(table, inputs, output)
        case "CCU2C":
            _ecp5_carry(circuit, cell)
        case name if found := re.fullmatch(r"SB_DFF(E?)(?:S([RS]))?|\$_DFF_P_", name):
            data = circuit.choose(cell[found[2] or ""], int(found[2] == "S"), cell["D"])
            enable = circuit.both(int(cell["C"] == clock), cell["E"] if found[1] else HIGH)
            circuit.register(circuit.choose(enable, data, cell["Q"]), cell["Q"])
        case "TRELLIS_FF":
            _ecp5_register(circuit, cell, clock)
        case "SB_RAM40_4K":
            _ice40_block_ram(circuit, cell, clock)
        case "DP16KD":
            _ecp5_block_ram(circuit, cell, clock)
        case "TRELLIS_DPR16X4":
            _ecp5_lut_ram(circuit, cell, clock)
        case pll if pll in _PLL_OUTPUTS:
            circuit.lut(SAME, [HIGH], cell["LOCK"])
        case "$scopeinfo":
            pass
        case _:
            raise _unknown(cell.type)


def _unknown(cell: str) -> ToolError:
    return ToolError(
        f"the netlist check has no model of {cell}; leave out --native, or add --no-verify"
    )


def _ecp5_carry(circuit: Circuit, cell: _Cell) -> None:
    carry = cell["CIN"]
    for half in "01":
        table, inputs = cell.number(f"INIT{half}"), [cell[pin + half] for pin in "ABCD"]
        chained = int(cell.text(f"INJECT1_{half}", "YES") != "YES")
        propagate, generate = circuit.lut(table, inputs), circuit.lut(table, inputs[:2])
        circuit.lut(XOR, [propagate, circuit.both(chained, carry)], cell[f"S{half}"])
        carry = circuit.choose(propagate, carry, circuit.both(chained, generate))
    circuit.lut(SAME, [carry], cell["COUT"])


def _ecp5_register(circuit: Circuit, cell: _Cell, clock: Net) -> None:
    def control(pin: str, default: str) -> Net:
        mode = cell.text(f"{pin}MUX", default)
        if mode == "INV":
            return circuit.lut(NOT, [cell[pin]])
        return cell[pin] if mode == pin else int(mode)

    held, start = cell["Q"], int(cell.text("REGSET", "RESET") == "SET")
    data = circuit.choose(control("CE", "1"), cell["DI"], held)
    data = circuit.choose(control("LSR", "LSR"), start, data)
    circuit.register(data if cell["CLK"] == clock else held, held, start)


def _ice40_block_ram(circuit: Circuit, cell: _Cell, clock: Net) -> None:
    """256 rows of 16 bits. In mode m, a port has every 2**m-th bit, chosen by its top lines."""
    memory = circuit.memory([bit for row in range(16) for bit in cell.bits(f"INIT_{row:X}", 256)])
    for port, mode in ("R", cell.number("READ_MODE")), ("W", cell.number("WRITE_MODE")):
        weights = [16 << line for line in range(8)] + [1 << line for line in range(mode)]
        address = dict(zip(weights, cell.bus(f"{port}ADDR"), strict=False))
        enable = circuit.both(cell[f"{port}CLKE"], cell[f"{port}E"])
        enable = circuit.both(int(cell[f"{port}CLK"] == clock), enable)
        for offset in range(0, 16, 2**mode):
            data = cell.bus(f"{port}DATA")[offset + (0, 0, 1, 3)[mode]]
            if port == "R":
                stored = circuit.read(memory, address, offset)
                circuit.register(circuit.choose(enable, stored, data), data)
            else:
                masked = LOW if mode else cell.bus("MASK")[offset]
                circuit.write(memory, address, offset, circuit.choose(masked, LOW, enable), data)


def _ecp5_block_ram(circuit: Circuit, cell: _Cell, clock: Net) -> None:
    rows = [cell.bits(f"INITVAL_{row:02X}", 320) for row in range(64)]
    # Each word of 18 bits is padded to 20.
    memory = circuit.memory([row[bit] for row in rows for bit in range(320) if bit % 20 < 18])
    # A port of 36 bits borrows the other port's data lines.
    pins = {port: [f"{port}{bit}" for bit in range(18)] for port in "AB"}
    borrowed = cell.number("DATA_WIDTH_B") == 36
    for port in "AB":
        width, mode = cell.number(f"DATA_WIDTH_{port}"), cell.text(f"WRITEMODE_{port}", "NORMAL")
        lines = [cell[f"AD{port}{line}"] for line in range(14)]
        # Addresses count bits, eight to a byte, and skip each byte's ninth.
        lowest = (width - width // 9).bit_length() - 1
        address = {2**line + 2**line // 8: lines[line] for line in range(lowest, 14)}
        enable = circuit.both(int(cell[f"CLK{port}"] == clock), cell[f"CE{port}"])
        reset, writing = cell[f"RST{port}"], cell[f"WE{port}"]
        reading = circuit.choose(writing, LOW, enable) if mode == "NORMAL" else enable
        writing = circuit.choose(reset, LOW, circuit.both(writing, enable))
        for bit, pin in enumerate(pins["A"] + pins["B"] if width == 36 else pins[port][:width]):
            # In words of 18 bits or more, the lowest address lines enable a byte each.
            writes = circuit.both(writing, lines[bit // 9] if width >= 18 else HIGH)
            circuit.write(memory, address, bit, writes, cell[f"DI{pin}"])
            if (output := cell[f"DO{pin}"]) and (port == "B" or (bit < 18 and not borrowed)):
                if cell.text(f"REGMODE_{port}", "NOREG") == "OUTREG":
                    held, output = output, circuit.new_net()
                    data = circuit.choose(cell[f"OCE{port}"], output, held)
                    circuit.register(circuit.choose(reset, LOW, data), held)
                data = circuit.choose(reading, circuit.read(memory, address, bit), output)
                if mode == "WRITETHROUGH":
                    data = circuit.choose(writes, cell[f"DI{pin}"], data)
                circuit.register(circuit.choose(reset, LOW, data), output)


def _ecp5_lut_ram(circuit: Circuit, cell: _Cell, clock: Net) -> None:
    memory = circuit.memory(cell.bits("INITVAL", 64))
    read, written = (
        {4 << line: net for line, net in enumerate(cell.bus(port))} for port in ("RAD", "WAD")
    )
    enable = circuit.both(int(cell["WCK"] == clock), cell["WRE"])
    for bit, (data, output) in enumerate(zip(cell.bus("DI"), cell.bus("DO"), strict=True)):
        circuit.write(memory, written, bit, enable, data)
        circuit.lut(SAME, [circuit.read(memory, read, bit)], output)

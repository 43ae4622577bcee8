"""Working out a netlist's wires in Python."""

from gatewood.models.logic.netlist import ONE, ZERO, Gate


def run(netlist, outputs, word):
    value = {ZERO: 0, ONE: 1} | {bit: word >> i & 1 for i, bit in enumerate(netlist.inputs)}

    def number(bits):
        return sum(value[bit] << place for place, bit in enumerate(bits))

    for cell, wires in netlist.cells:
        if isinstance(cell, Gate):
            result = cell.table >> number(cell.inputs)
        else:
            result = number(cell.left) + number(cell.right) + value[cell.carry]
        value |= {wire: result >> place & 1 for place, wire in enumerate(wires)}
    return number(outputs)

"""A finished netlist in the form in which synthesis takes just one LUT for each wire."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from gatewood.models.logic.netlist import (
    ONE,
    ZERO,
    Adder,
    Bit,
    Chain,
    Gate,
    Netlist,
    Placed,
    flipped,
)

Adders = list[tuple[Adder, Sequence[Bit]]]
"""Each with the wires that it drives."""
SHORTEST_CHAIN = 6
"""Yosys gives no carry chain to a sum under five bits, and an ECP5 has them in pairs of bits."""
PAIRED_LENGTHS = 3, 5, 7, 9
"""Two such adders on one chain save two LUTs. Longer ones would slow the clock."""


def chain_luts(bits: int) -> int:
    return max(SHORTEST_CHAIN, bits + bits % 2)


def packed(netlist: Netlist, outputs: Sequence[Bit]) -> Netlist:
    """With only the cells that `outputs` need, no needless complement, and whole carry chains."""
    cells = _in_one_sense(netlist.needed(outputs), outputs)
    read = {*outputs, *(bit for cell, _ in cells for bit in cell.inputs)}
    # Adders that lie behind equally many others do not wait for each other.
    levels: dict[Bit, int] = defaultdict(int)
    gates: dict[int, list[Placed]] = defaultdict(list)
    adders: dict[int, Adders] = defaultdict(list)
    for cell, wires in cells:
        level = max(levels[bit] for bit in cell.inputs)
        if isinstance(cell, Gate):
            gates[level].append((cell, wires))
        else:
            adders[level].append((cell, wires))
        levels.update(dict.fromkeys(wires, level + isinstance(cell, Adder)))
    result = netlist.with_cells([])
    for level in range(max(levels.values(), default=0) + 1):
        groups = _groups(sorted(adders[level], key=lambda adder: netlist.depths[adder[1][0]]))
        result.cells += gates[level] + [_chain(result, group, read) for group in groups]
    return result


def inverters(netlist: Netlist) -> int:
    """The LUTs that Yosys may add to a packed netlist.

    It builds a bit of a chain as an inverter if another bit is always its complement. That takes a
    constant one, and two signals that meet in chains twice, and even then is rare.
    """
    chains = [cell for cell, _ in netlist.cells if isinstance(cell, Chain)]
    places = (pair for chain in chains for pair in zip(chain.left, chain.right, strict=True))
    reads = Counter(bit for pair in places for bit in {*pair} if bit > ONE)
    reads.update(chain.carry for chain in chains if chain.carry > ONE)
    at_risk = (
        ONE in chain.inputs and sum(reads[bit] > 1 for bit in {*chain.inputs}) > 1
        for chain in chains
    )
    return sum(at_risk)


def joined(adders: Adders) -> tuple[Adder, list[Bit]]:
    """End to end.

    At a joint, both operands hold the upper adder's carry. That passes the carry up whatever comes
    from below, and the joint's sum is the lower adder's top bit.
    """
    (chain, _), *others = adders
    for adder, _ in others:
        left = (*chain.left, adder.carry, *adder.left)
        chain = Adder(left, (*chain.right, adder.carry, *adder.right), chain.carry)
    return chain, [bit for _, wires in adders for bit in wires]


def _groups(adders: Adders) -> list[Adders]:
    """Each is long enough for a chain and of an even length, as far as the adders allow."""
    odd = [adder for adder in adders if len(adder[1]) in PAIRED_LENGTHS]
    groups = [odd[i : i + 2] for i in range(0, len(odd), 2)]
    groups += [[adder] for adder in adders if len(adder[1]) not in PAIRED_LENGTHS]
    whole: list[Adders] = []
    short: Adders = []
    for group in groups:
        if _length(group) >= SHORTEST_CHAIN - 1:
            whole.append(group)
        elif _length(short := short + group) >= SHORTEST_CHAIN - 1:
            whole, short = [*whole, short], []
    return [*whole[:-1], whole[-1] + short] if whole else [short] * bool(short)


def _length(adders: Adders) -> int:
    return sum(len(wires) for _, wires in adders)


def _chain(netlist: Netlist, adders: Adders, read: set[Bit]) -> Placed:
    """It is cut off above its last bit that is read, and filled up from below."""
    adder, wires = joined([adders[0], *((_carrying(adder), wires) for adder, wires in adders[1:])])
    while wires[-1] not in read:
        wires.pop()
    if lacking := chain_luts(len(wires)) - len(wires):
        adder = _carrying(adder)
        filler = (adder.carry,) * (lacking - 1)
        netlist.begin(netlist.part_of(wires[0]))
        below = Adder(filler, filler, ZERO), netlist.new_wires(lacking)
        adder, wires = joined([below, (adder, wires)])
    return Chain(adder.left[: len(wires)], adder.right[: len(wires)], adder.carry), wires


def _carrying(adder: Adder) -> Adder:
    """With a carry that is no constant. At a constant joint, Yosys would cut the chain in two."""
    left, right, carry = sorted([adder.left[0], adder.right[0], adder.carry])
    return Adder((left, *adder.left[1:]), (right, *adder.right[1:]), carry)


def _in_one_sense(cells: list[Placed], outputs: Sequence[Bit]) -> list[Placed]:
    """Of a gate and its complement, one goes unless adders or the outputs read both."""
    fixed = {*outputs}.union(*(cell.inputs for cell, _ in cells if isinstance(cell, Adder)))
    output_of = {cell: wires[0] for cell, wires in cells if isinstance(cell, Gate)}
    complement: dict[Bit, Bit] = {}
    kept: dict[Bit, Placed] = {}
    for cell, wires in cells:
        if isinstance(cell, Gate) and wires[0] not in complement:
            opposite = Gate(cell.table ^ (1 << (1 << len(cell.inputs))) - 1, cell.inputs)
            if (twin := output_of.get(opposite)) and not fixed >= {twin, wires[0]}:
                if twin in fixed:
                    cell, wires, twin = opposite, [twin], wires[0]
                complement[twin] = wires[0]
            for pin, bit in enumerate(cell.inputs):
                if bit in complement:
                    inputs = (*cell.inputs[:pin], complement[bit], *cell.inputs[pin + 1 :])
                    cell = Gate(flipped(cell.table, pin), inputs)
        if wires[0] not in complement:
            kept.setdefault(wires[0], (cell, wires))
    return list(kept.values())

"""The engine's data path: dot products, and the units' sums."""

from myhdl import always, always_comb, block, concat

from gatewood.rtl.lib.signals import signed
from gatewood.rtl.lib.stream import Logic, Wire, unsigned

PRODUCT_BITS = 16
SHIFT_BITS = 4


@block
def _lane(clk: Wire, inputs: Wire, weights: Wire, raised: Wire, lane: int) -> Logic:
    """Takes two clocks, and adds 2**15 to the product, which leaves it unsigned.

    If two registered products met in an adder as they are, Yosys 0.71 would move one's register
    into both DSP blocks of an iCE40, and silently drop that multiplier.
    """
    low, high, sign = 8 * lane, 8 * lane + 8, 2 ** (PRODUCT_BITS - 1)
    value, weight, product = signed(9), signed(8), signed(PRODUCT_BITS)

    @always(clk.posedge)
    def multiply() -> None:
        value.next = inputs[high:low]
        weight.next = weights[high:low].signed()
        product.next = value * weight

    @always_comb
    def flip_sign() -> None:
        raised.next = product[PRODUCT_BITS:] ^ sign

    return multiply, flip_sign


@block
def _adder_tree(clk: Wire, inputs: Wire, weights: Wire, raised: Wire, lanes: range) -> Logic:
    if len(lanes) == 1:
        return _lane(clk, inputs, weights, raised, lanes[0])
    half = len(lanes) // 2
    lower, upper = unsigned(len(raised) - 1), unsigned(len(raised) - 1)

    @always(clk.posedge)
    def add() -> None:
        raised.next = lower + upper

    return (
        add,
        _adder_tree(clk, inputs, weights, lower, lanes[:half]),
        _adder_tree(clk, inputs, weights, upper, lanes[half:]),
    )


@block
def dot_product(clk: Wire, inputs: Wire, weights: Wire, dot: Wire) -> Logic:
    """Of unsigned and signed bytes. It takes two clocks, and one for each doubling of the lanes."""
    raised, lowered, sign = unsigned(len(dot)), unsigned(len(dot)), 2 ** (len(dot) - 1)

    @always_comb
    def flip_sign() -> None:
        lowered.next = raised ^ sign

    @always_comb
    def connect() -> None:
        dot.next = lowered.signed()

    return flip_sign, connect, _adder_tree(clk, inputs, weights, raised, range(len(inputs) // 8))


@block
def unit_sums(
    clk: Wire,
    restart: Wire,
    dot: Wire,
    continues: Wire,
    ends: Wire,
    total: Wire,
    shift: Wire,
    unit: Wire,
    entry: Wire,
    units: int,
) -> Logic:
    """Adds up each unit's rows. `entry` answers `unit` with its bias and its shift.

    `continues` marks a `dot` of the same unit as the one before, and `ends` a unit's last.
    Its `total` and `shift` follow two clocks after that.
    """
    width, last_unit = len(total), units - 1
    dots, bias, top = signed(width - 1), signed(width), len(entry)

    @always_comb
    def split() -> None:
        bias.next = entry[top:SHIFT_BITS].signed()

    @always(clk.posedge)
    def accumulate() -> None:
        if continues:
            dots.next = dots + dot
        else:
            dots.next = dot
        total.next = concat(dots, False).signed() + bias
        shift.next = entry[SHIFT_BITS:]
        if restart:
            unit.next = 0
        elif ends and unit != last_unit:
            unit.next = unit + 1

    return split, accumulate

"""The trees, the regions that they watch, and the flags that remember which have fired."""

from collections.abc import Mapping, Sequence

from myhdl import ConcatSignal, Constant, always, always_comb, block, intbv

from gatewood.models.picture.golden import Region, Tree
from gatewood.rtl.lib.stream import Logic, Wire, flag, named, unsigned
from gatewood.rtl.lib.wires import delay, join
from gatewood.rtl.picture.layout import Layout
from gatewood.rtl.picture.scan import Axis, within
from gatewood.rtl.picture.window import Window


@block
def regions(
    clk: Wire,
    restart: Wire,
    ready: Wire,
    closes: Wire,
    x: Axis,
    y: Axis,
    enables: Mapping[Region, Wire],
    layout: Layout,
) -> Logic:
    """At `flag_clock`, an enable is high for each cell of its region, and while `ready` is low."""
    lines = {region[:2]: flag() for region in enables}
    columns = {region[2:]: flag() for region in enables}
    clocks = layout.flag_clock - layout.pipelined
    return (
        [_lines(clk, restart, ready, y, span, inside, clocks) for span, inside in lines.items()],
        [
            _columns(clk, ready, closes, x, span, outside, clocks)
            for span, outside in columns.items()
        ],
        [
            _region(clk, lines[region[:2]], columns[region[2:]], enable, layout.pipelined)
            for region, enable in enables.items()
        ],
    )


@block
def _lines(
    clk: Wire, restart: Wire, ready: Wire, y: Axis, span: Sequence[int], inside: Wire, clocks: int
) -> Logic:
    here, now = flag(), flag()

    @always_comb
    def decode() -> None:
        now.next = here or not ready

    return within(y.cell, *span, here), decode, delay(clk, now, inside, clocks, restart)


@block
def _columns(
    clk: Wire, ready: Wire, closes: Wire, x: Axis, span: Sequence[int], outside: Wire, clocks: int
) -> Logic:
    here, now = flag(), flag()

    @always_comb
    def decode() -> None:
        now.next = ready and not (here and closes)

    return within(x.cell, *span, here), decode, delay(clk, now, outside, clocks)


@block
def _region(clk: Wire, lines: Wire, outside: Wire, enable: Wire, pipelined: bool) -> Logic:
    """Pipelined, a flip-flop's reset does the work of the gate."""
    if pipelined:
        return delay(clk, lines, enable, 1, outside)

    @always_comb
    def decode() -> None:
        enable.next = lines and not outside

    return decode


@block
def forest(
    clk: Wire,
    clear: Wire,
    watching: Wire,
    enables: Mapping[Region, Wire],
    window: Window,
    heads: Sequence[Wire],
    layout: Layout,
) -> Logic:
    """A flag falls when its tree fires. While `watching` is low the flags turn, past `heads`."""
    votes, trees = layout.votes, layout.model.trees
    groups = [unsigned(len(group), 2 ** len(group) - 1) for group in layout.regions.values()]
    places = [votes.place(index) for index in range(len(trees))]
    rings = {(lane, step) for lane in range(votes.lanes) for step in range(votes.steps)}
    groups.append(unsigned(len(rings) - len(places)))
    places += sorted(rings - set(places))
    taps = [group(index) for group in groups for index in range(len(group))]
    flags = dict(zip(places, taps, strict=True))
    following = (flags[lane, (step + 1) % votes.steps] for lane, step in places)
    behind = [unsigned(len(group)) for group in groups]
    parts = [join([next(following) for _ in range(len(bits))], bits) for bits in behind]
    for index, (region, group) in enumerate(layout.regions.items()):
        ports = clear, watching, enables[region], window, behind[index], groups[index]
        parts.append(
            named("tree", _trees(clk, *ports, [trees[i] for i in group], layout.pipelined))
        )
    parts.append(named("bias", delay(clk, behind[-1], groups[-1], 1, watching)))
    return parts, [join([flags[lane, 0]], head) for lane, head in enumerate(heads)]


@block
def _trees(
    clk: Wire,
    clear: Wire,
    watching: Wire,
    enable: Wire,
    window: Window,
    behind: Wire,
    silent: Wire,
    trees: Sequence[Tree],
    pipelined: bool,
) -> Logic:
    """The trees of one region, side by side: first the first literal of each, and so on."""
    count, slots = len(trees), max(2, *(len(tree.literals) for tree in trees))
    listed = [tree.literals[slot % len(tree.literals)] for slot in range(slots) for tree in trees]
    bits = ConcatSignal(*(window.bits[literal[:3]] for literal in reversed(listed)))
    values = sum(literal.value << place for place, literal in enumerate(listed))
    width, none = len(listed), 2**count - 1
    wanted, missed, late = Constant(intbv(values)[width:]), unsigned(count), Constant(pipelined)

    @always(clk.posedge)
    def watch() -> None:
        wrong = intbv(0)[width:]
        misses = intbv(0)[count:]
        wrong[:] = bits ^ wanted
        for slot in range(slots):  # noqa: B007 (VHDL has no name that starts with _)
            misses[:] = misses | wrong[count:]
            wrong[:] = wrong >> count
        missed.next = misses
        if late:
            misses[:] = missed
        if clear:
            silent.next = none
        elif enable:
            if watching:
                silent.next = silent & misses
            else:
                silent.next = behind

    return watch

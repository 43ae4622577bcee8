"""Cutting a netlist into pipeline stages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

from gatewood.models.errors import InputError
from gatewood.models.logic.netlist import ONE, ZERO, Adder, Bit, Gate, Netlist, Placed
from gatewood.rtl.core import CoreOptions

ADDER_DELAY = 2
"""In gate delays, the unit of time here."""
SHORTEST_PERIOD = 1
"""On ECP5, two gates and the long wires between them hold a large forest under 250 MHz."""
GATE_NANOSECONDS = {"ice40": 4.5, "ecp5": 1.8}
"""A gate with its wiring, on the slowest part of each family when it is well filled."""
ENABLE_LOAD = 5000
"""The flip-flops that one enable may drive. Copies mostly slow a smaller core: the two
flip-flops of an ECP5's slice must share an enable, so the placer has less freedom."""


@dataclass
class Layer:
    """Cells that read only earlier layers and the stage's inputs, with the wires they drive."""

    gates: list[tuple[Gate, Sequence[Bit]]] = field(default_factory=list)
    adders: list[tuple[Adder, Sequence[Bit]]] = field(default_factory=list)


@dataclass(frozen=True)
class Stage:
    layers: list[Layer]
    registered: list[Bit]
    """The wires that later stages or the outputs need."""


@dataclass(frozen=True)
class Pipeline:
    netlist: Netlist
    outputs: list[Bit]
    stages: list[Stage]

    @property
    def latency(self) -> int:
        return len(self.stages)

    @property
    def groups(self) -> list[int]:
        """For each stage, which copy of the enable it uses. The last stages use copy 0."""
        groups, group, load = [], 0, 0
        for stage in reversed(self.stages):
            load += len(stage.registered)
            if load > ENABLE_LOAD:
                group, load = group + 1, len(stage.registered)
            groups.append(group)
        return groups[::-1]

    @property
    def wires(self) -> list[Bit]:
        """Those that gates and adders drive, each with one LUT."""
        layers = (layer for stage in self.stages for layer in stage.layers)
        return [bit for layer in layers for _, bits in layer.gates + layer.adders for bit in bits]

    @property
    def luts(self) -> int:
        """The size before synthesis."""
        return len(self.wires)


def stage_period(options: CoreOptions) -> float:
    """The gate delays that a stage may take."""
    match options.optimize, options.board:
        case "latency", _:
            return inf
        case ("clock", _) | (None, None):
            return SHORTEST_PERIOD
        case None, board if board:
            # On iCE40 a register that only delays takes a whole cell, so fewer stages fit better.
            nanoseconds = 1e3 / options.mhz if options.mhz else 1e9 / board.clock_hz
            return max(SHORTEST_PERIOD, nanoseconds // GATE_NANOSECONDS[board.family] - 2)
    raise InputError(f"optimize is {options.optimize!r}; choose 'clock' or 'latency'")


def schedule(netlist: Netlist, outputs: Sequence[Bit], period: float) -> Pipeline:
    """Start every needed cell as early as it can, in stages of at most `period` gate delays.

    There is at least one stage, and the outputs come straight from the last one's register.
    """
    cells, times = netlist.needed(outputs), []
    ready: dict[Bit, tuple[int, int]] = defaultdict(lambda: (0, 0))
    for cell, wires in cells:
        delay = 1 if isinstance(cell, Gate) else ADDER_DELAY
        stage, start = max(ready[bit] for bit in cell.inputs)
        if start and start + delay > period:
            stage, start = stage + 1, 0
        times.append((stage, start))
        ready.update(dict.fromkeys(wires, (stage, start + delay)))
    return _staged(netlist, outputs, cells, times)


def schedule_for_clock(netlist: Netlist, outputs: Sequence[Bit]) -> Pipeline:
    """A register after every cell. The wires into an adder get a stage of their own.

    A cell waits as long as that takes no more flip-flops before it than it saves after it.
    """
    cells, stages = netlist.needed(outputs), []
    spare = [isinstance(cell, Adder) for cell, _ in cells]
    ready: dict[Bit, int] = defaultdict(int)
    # Running maxima from each end, since a wire of an imported forest has thousands of readers.
    read_before: list[dict[Bit, int]] = []
    read_so_far: dict[Bit, int] = defaultdict(int)
    read_after: dict[Bit, int] = defaultdict(int)
    for index, (cell, wires) in enumerate(cells):
        stages.append(spare[index] + max(ready[bit] for bit in cell.inputs))
        ready.update(dict.fromkeys(wires, stages[index] + 1))
        read_before.append({bit: read_so_far[bit] for bit in {*cell.inputs} - {ZERO, ONE}})
        for bit in read_before[index]:
            read_so_far[bit] = max(read_so_far[bit], stages[index])
    last = max(stages, default=0)
    due: dict[Bit, int] = defaultdict(lambda: last)
    for index, (_, wires) in [*enumerate(cells)][::-1]:
        latest = min(due[bit] for bit in wires)
        # The stage until which each input is kept for other cells.
        kept = sorted(max(stage, read_after[bit]) for bit, stage in read_before[index].items())
        free = kept[len(wires)] if len(kept) > len(wires) else latest
        stages[index] = max(stages[index], min(latest, free))
        for bit in read_before[index]:
            read_after[bit] = max(read_after[bit], stages[index])
            due[bit] = min(due[bit], stages[index] - spare[index] - 1)
    return _staged(netlist, outputs, cells, [(stage, 0) for stage in stages])


def _staged(
    netlist: Netlist, outputs: Sequence[Bit], cells: list[Placed], times: list[tuple[int, int]]
) -> Pipeline:
    """From each cell's stage, and its start within that."""
    made: dict[Bit, int] = defaultdict(int)
    last_read: dict[Bit, int] = defaultdict(int)
    layers: dict[tuple[int, int], Layer] = defaultdict(Layer)
    for (cell, wires), (stage, start) in zip(cells, times, strict=True):
        if isinstance(cell, Gate):
            layers[stage, start].gates.append((cell, wires))
        else:
            layers[stage, start].adders.append((cell, wires))
        made.update(dict.fromkeys(wires, stage))
        last_read.update({bit: max(last_read[bit], stage) for bit in cell.inputs})

    count = 1 + max((stage for stage, _ in layers), default=0)
    last_read.update(dict.fromkeys(outputs, count))
    stages = [Stage([], []) for _ in range(count)]
    for stage, start in sorted(layers):
        stages[stage].layers.append(layers[stage, start])
    for bit in sorted(last_read):
        if bit > ONE:
            for crossed in stages[made[bit] : last_read[bit]]:
                crossed.registered.append(bit)
    return Pipeline(netlist, list(outputs), stages)

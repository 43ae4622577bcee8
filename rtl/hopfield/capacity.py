"""The capacity of a reloadable memory: any weights of some width, or up to so many patterns."""

from dataclasses import replace

from gatewood.models.errors import InputError
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.rules import signed_bits
from gatewood.models.hopfield.settings import DEFAULT_WEIGHT_BITS, MAX_PATTERNS
from gatewood.models.hopfield.thresholds import Thresholds
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.hopfield import size
from gatewood.rtl.hopfield.flip import plan_flip
from gatewood.rtl.hopfield.lanes import MatrixLayout
from gatewood.rtl.hopfield.overlap import plan_overlap
from gatewood.rtl.hopfield.shared import HopfieldCore, tie_free
from gatewood.rtl.lib.schedule import stage_period
from gatewood.rtl.tables import Capacity, check_fit

LEAST_PATTERNS = 16
LONGEST_PERIOD = 1000
"""In gates. It stands for no limit, which a capacity's whole numbers cannot say."""


def plan_reloadable(memory: Hopfield, capacity: Capacity) -> HopfieldCore:
    is_flip = memory.form == "matrix" or (memory.form, capacity.get("engine")) == ("hebb", "flip")
    if is_flip and capacity.get("engine") == "flip":
        _check_update(memory, str(capacity["update"]))
    scale = 1
    if memory.thresholds:
        # Narrower weights have closer thresholds. Scaling both leaves every recall as it is.
        scale = max(1, int(capacity.get("spacing", 0)) // memory.thresholds.spacing)
    check_fit(_needs(memory, is_flip, scale), capacity, exact=("units", "steps", "thresholds"))
    if is_flip:
        room = MatrixLayout.for_any(memory.units, int(capacity["weight_bits"]))
        turns, period = int(capacity["turns"]), int(capacity.get("period", LONGEST_PERIOD))
        return replace(plan_flip(memory, turns, period, room, scale), capacity=capacity)
    core = plan_overlap(memory, int(capacity["period"]), int(capacity["patterns"]))
    return replace(core, capacity=capacity)


def default_capacity(memory: Hopfield, engine: str, options: CoreOptions) -> Capacity:
    """The usual width of weights, or twice the patterns; or as near to that as the board allows."""
    needs, board, units = _needs(memory, engine == "flip"), options.board, memory.units
    period, surest = int(min(stage_period(options), LONGEST_PERIOD)), bool(memory.thresholds)
    if engine == "flip":
        least = int(needs["weight_bits"])
        for bits in range(max(least, DEFAULT_WEIGHT_BITS), least - 1, -1):
            layout = MatrixLayout.for_any(units, bits)
            layout = size.widest_layout(layout, board, True, surest) if board else layout
            reason = board and size.flip_needs(layout, board, True, surest).shortfall(board)
            if not reason:
                if memory.thresholds:
                    # The usual spacing for such weights, if this model's can be scaled to it.
                    own = memory.thresholds.spacing
                    usual = Thresholds.suited_to(units, bits).spacing
                    spacing = min(max(own, usual), own << bits - least)
                    needs |= {"spacing": spacing, "period": period}
                return needs | {"weight_bits": bits, "turns": layout.turns}
    else:
        least, dense = len(memory.patterns), memory.form == "dense"
        for count in range(min(max(2 * least, LEAST_PATTERNS), MAX_PATTERNS), least - 1, -1):
            room = board and size.reloadable_overlap_needs(units, count, dense, board)
            if not (reason := board and room and room.shortfall(board)):
                return needs | {"patterns": count, "period": period}
    raise InputError(
        f"to be reloadable, this memory {reason}. Choose a larger board or a smaller memory"
        + ", or train it with --update index" * surest
    )


def _check_update(memory: Hopfield, built: str) -> None:
    """The other misfits would follow from this one, and hide it."""
    if built != memory.update:
        option = "index" if built == "asynchronous" else built
        raise InputError(
            f"the model does not fit: its update is {memory.update}, and the build's is {built}. "
            f"Train a model with --update {option}, or build this one afresh"
        )


def _needs(memory: Hopfield, is_flip: bool, scale: int = 1) -> dict[str, int | str]:
    needs: dict[str, int | str] = {"units": memory.units, "update": memory.update}
    needs["steps"] = memory.max_steps
    if memory.thresholds:
        needs |= {"thresholds": memory.thresholds.levels, "spacing": memory.thresholds.spacing}
    if is_flip:
        weight_bits = signed_bits(tie_free(scale * memory.matrix()))
        return needs | {"engine": "flip", "weight_bits": weight_bits}
    return needs | {"engine": "overlap", "rule": memory.form, "patterns": len(memory.patterns)}

"""Training a forest to a size that synthesis confirms."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from gatewood.boards.board import Board
from gatewood.flows.size import core_budget
from gatewood.kinds import supervised
from gatewood.kinds.aln import Settings
from gatewood.kinds.settings import DEFAULT_LUTS, LEAST_LUTS, MOST_LUTS, SHRINKAGE
from gatewood.kinds.size import counted_luts
from gatewood.kinds.supervised import split as split
from gatewood.models.aim import read_aim
from gatewood.models.counters.settings import Settings as Counting
from gatewood.models.counters.training import CounterTrainer
from gatewood.models.data.table import Table
from gatewood.models.errors import InputError
from gatewood.models.examples import Examples
from gatewood.models.forest.golden import Forest
from gatewood.models.forest.training import Sizer, Trainer
from gatewood.models.logic.chains import inverters
from gatewood.models.picture.rows import square_of
from gatewood.models.progress import log, warn
from gatewood.models.scoring import with_scores
from gatewood.models.settings import settings_of
from gatewood.rtl import forest as generator
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.lib.pipeline import handshake_luts
from gatewood.rtl.lib.schedule import SHORTEST_PERIOD, Pipeline, stage_period
from gatewood.rtl.stored import core as stored
from gatewood.rtl.threshold import THRESHOLD_LUTS

SYNTHESIS_EXCESS = 1.15
"""How much larger than its plan a core is expected to be, until synthesis has shown it.

Yosys spends LUTs on speed wherever it finds many gates between two registers.
"""


def prepare(table: Table, settings: Settings) -> Examples:
    examples = supervised.prepare(table, settings)
    is_shaped = settings.image or table.picture_shape or table.originals is not None
    if examples.classes and (is_shaped or square_of(len(examples.encoder.columns))):
        log.info(
            "For pictures, `train picture` or `deploy --kind picture` is mostly more accurate in "
            "the same LUTs, though it takes a pixel a clock."
        )
    return examples


def fit(examples: Examples, settings: Settings, options: CoreOptions) -> Forest:
    """The best forest whose core, built with `options`, is within `luts` and fits their board."""
    if stored.is_chosen(options):
        return _fit_stored(examples, settings, options)
    luts, confirm = settings.luts, settings.confirm
    excess = 1 if _is_shallow(options) else SYNTHESIS_EXCESS

    def sizer(forest: Forest) -> tuple[float, int]:
        return excess * planned_luts(forest, options), _budget(luts, options.board, forest)

    trainer = _trainer(examples, sizer, settings)
    forest = trainer.fit()
    size, budget = sizer(forest)
    while confirm and most_luts(forest, options) > budget:
        log.info("Confirming the size by synthesis.")
        counted = counted_luts(forest, options)
        if counted <= budget:
            amount = f"{counted:,}"
            break
        if not forest.votes:
            raise InputError("no forest fits the board beside its link; choose a larger board")
        # Synthesis is a little different each time, so aim a little lower than it asks.
        excess *= 1.005 * counted / size
        forest = trainer.trim()
        size, budget = sizer(forest)
    else:
        amount = f"at most {most_luts(forest, options):,}" if confirm else f"about {size:,.0f}"
    log.info("The core takes %s of %s LUT4.", amount, f"{budget:,}")
    if options.optimize and stage_period(options) != stage_period(replace(options, optimize=None)):
        log.info("To build that core, give --optimize %s again.", options.optimize)
    return _announced(forest, trainer, budget)


def _fit_stored(examples: Examples, settings: Settings, options: CoreOptions) -> Forest:
    """The trainer prices a forest as logic, so the room in block RAM is put in those terms."""
    stored.check_options(options)

    def room(forest: Forest) -> tuple[int, float]:
        return stored.room_for(forest, options, usual=not settings.luts)

    def sizer(forest: Forest) -> tuple[float, int]:
        size, (instructions, most) = planned_luts(forest, CoreOptions()), room(forest)
        if not most:
            raise InputError("no stored forest of these columns fits; choose a larger board")
        return size, int(min(size * most / instructions, settings.luts or MOST_LUTS))

    trainer = _trainer(examples, sizer, settings, plain=True)
    forest = trainer.fit()
    (size, budget), instructions = sizer(forest), room(forest)[0]
    log.info("It takes %s instructions, or as logic %s LUT4.", f"{instructions:,}", f"{size:,}")
    return _announced(forest, trainer, budget)


def _announced(forest: Forest, trainer: Trainer | CounterTrainer, budget: int) -> Forest:
    if trainer.useful_luts < budget:
        log.info("A larger forest did no better on validation rows.")
    if not forest.votes:
        warn("No tree was worth its LUTs, so the forest always gives the same answer.")
    return forest


def shrink(forest: Forest, settings: Settings, options: CoreOptions) -> dict[str, Any]:
    logic = CoreOptions() if stored.is_chosen(options) else options
    luts = int(SHRINKAGE * planned_luts(forest, logic))
    return {"luts": luts} if luts >= LEAST_LUTS else {}


def _trainer(
    examples: Examples, sizer: Sizer, settings: Settings, plain: bool = False
) -> Trainer | CounterTrainer:
    counting = {
        name: value
        for name, _, default, _ in settings_of(Counting)
        if (value := getattr(settings, name)) != default
    }
    aim = read_aim(settings, examples.labels, examples.classes)
    if settings.rule == "counters":
        return CounterTrainer(examples, sizer, settings.seed, aim, **counting)
    if counting:
        raise InputError(
            f"--{min(counting)} is only for --rule counters; leave it out, or add that"
        )
    return Trainer(examples, sizer, settings.seed, aim, plain)


def planned_luts(forest: Forest, options: CoreOptions) -> int:
    pipeline = _pipeline(forest, options)
    ports = handshake_luts(pipeline) + THRESHOLD_LUTS * options.adjustable_threshold
    return pipeline.luts + inverters(pipeline.netlist) + ports


def most_luts(forest: Forest, options: CoreOptions) -> int:
    """A size that synthesis stays within.

    A gate between two registers is one LUT, and so is a bit of a carry chain. With many gates
    between registers, as in an adjustable threshold, Yosys is free to rebuild them all.
    """
    planned = planned_luts(forest, options)
    if not _is_shallow(options):
        return 2 * planned
    return planned + 4 * THRESHOLD_LUTS * options.adjustable_threshold


def _is_shallow(options: CoreOptions) -> bool:
    return stage_period(options) == SHORTEST_PERIOD


def is_within_budget(forest: Forest, settings: Settings, options: CoreOptions) -> bool:
    """Surely, with no synthesis. Planning takes seconds for a forest that is far too large."""
    budget = _budget(settings.luts, options.board, forest)
    return len(forest.gates) <= budget and most_luts(forest, options) <= budget


@lru_cache(maxsize=1)
def _pipeline(forest: Forest, options: CoreOptions) -> Pipeline:
    forest = with_scores(forest, options.scores, options.adjustable_threshold)
    return generator.plan_logic(forest, options).pipeline


def _budget(luts: int | None, board: Board | None, forest: Forest) -> int:
    if board is None:
        return luts or DEFAULT_LUTS
    return core_budget(board, forest.input_bits, luts)

"""Choosing a signal's engine, and training to a size and a rate that its core meets."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gatewood.kinds.allowance import Allowance, fewer_luts
from gatewood.models.aim import read_aim
from gatewood.models.encoding.targets import Classes, Quantity
from gatewood.models.errors import InputError
from gatewood.models.progress import log
from gatewood.models.recordings.examples import SignalExamples
from gatewood.models.signal.bank import NO_REFERENCE, Bank, Comparison, Filter, Operation
from gatewood.models.signal.channels import scaled_channels
from gatewood.models.signal.golden import SignalForest
from gatewood.models.signal.prices import Engine, Prices
from gatewood.models.signal.training import QUANTITY_BITS, USUAL_TREES, Trainer
from gatewood.models.signal.trees import Literal, Tree
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.needs import Needs
from gatewood.rtl.picture.layout import DEFAULT_CHIP
from gatewood.rtl.sensors.size import sensor_needs
from gatewood.rtl.signal.size import needs

if TYPE_CHECKING:
    from gatewood.kinds.signal import Settings

USUAL_HZ = 12_000_000
"""The clock that a rate is planned for, with no board."""
FIRST_CLOCKS, CHANNEL_CLOCKS = 750, 235
"""The most that a sample of one channel may take, and what each further channel adds."""
MODEST_BANDS, MODEST_TREES, MODEST_VOTES = 10, 32, 512
"""Where the stored engine cannot hold so many, logic of the same size holds more."""
SPARE_BLOCK_RAMS = 0.12
"""The share that is left for a sensor's windows, or for reloading."""
FEW_BLOCK_RAMS, MANY_CLASSES = 20, 16
STORED_PRICES = Prices(
    literal=0.02, threshold=0.05, ratio=0.06, comb=0.04, delay=0.003, average=0.05, envelope=0.05
)
LOGIC_BITS, LOGIC_VOTE_BITS = 13, 4
LOGIC_LUTS = Prices(literal=0.2, threshold=2.3, ratio=14, comb=14, delay=0, average=41, envelope=45)
"""Those of an envelope and a ratio include shares of a logarithm."""


def fit(examples: SignalExamples, settings: "Settings", options: CoreOptions) -> SignalForest:
    """The best model whose core, built with `options`, is within `luts` and keeps up."""
    board, source = options.board, examples.source
    allowance = Allowance(settings, options, needs)
    beside, rate = sensor_needs(source, options) if options.sensor else (Needs(0), 0)
    clocks = _clocks_a_window(examples, max(settings.rate or 0, rate), options)
    block_rams = (1 - SPARE_BLOCK_RAMS) * (board or DEFAULT_CHIP).block_rams

    def fits(model: SignalForest) -> bool:
        needed = needs(model, options)
        whole = Needs(needed.cells + beside.cells, needed.block_rams + beside.block_rams)
        if board and whole.shortfall(board):
            return False
        is_quick = model.engine == "logic" or needed.interval <= clocks
        return is_quick and needed.luts <= allowance.luts and needed.block_rams <= block_rams

    *better, last = _engines(len(examples.classes), allowance.luts, options)
    engine = next((each for each in better if fits(_modest(examples, each))), last)
    aim = read_aim(settings, examples.labels, examples.classes)
    trainer = Trainer(examples, engine, fits, settings.seed, aim)
    model, amount = allowance.confirmed(trainer.fit(), trainer.trim)
    needed = needs(model, options)
    log.info(
        "The %s engine takes %s LUT4 and %d block RAMs, and %s samples a second at %g MHz.",
        model.engine,
        amount,
        needed.block_rams,
        f"{int(_clock_hz(options) * min(source.hop, source.window) / needed.interval):,}",
        _clock_hz(options) / 1e6,
    )
    return model


def shrink(model: SignalForest, settings: "Settings", options: CoreOptions) -> dict[str, Any]:
    return fewer_luts(needs(model, options).luts)


def _clock_hz(options: CoreOptions) -> float:
    return (
        1e6 * options.mhz if options.mhz else options.board.clock_hz if options.board else USUAL_HZ
    )


def _clocks_a_window(examples: SignalExamples, rate: float | None, options: CoreOptions) -> float:
    """Where windows overlap, each must be done within its hop."""
    source, hertz = examples.source, _clock_hz(options)
    most = source.window * (FIRST_CLOCKS + CHANNEL_CLOCKS * (len(source.words) - 1))
    if not rate:
        return most
    if options.board and rate > hertz:
        raise InputError(
            f"a core takes at most a sample a clock, and {rate:,.0f} a second is more than the "
            f"board's {hertz / 1e6:g} MHz; give `deploy` --mhz, or train with no --board"
        )
    return min(most, min(source.hop, source.window) * hertz / rate)


def _engines(classes: int, budget: int, options: CoreOptions) -> list[Engine]:
    """Those that may serve, the best first."""
    # There are only so many trees, so each should bring filters for its share of the budget.
    tree_luts = 1 + 2.5 * (classes if classes > 2 else 1) + budget / USUAL_TREES
    # On iCE40 each flip-flop of a delay takes a cell.
    is_ice40 = options.board is not None and options.board.family == "ice40"
    luts = LOGIC_LUTS._replace(delay=LOGIC_BITS * is_ice40)
    prices = Prices(*(price / tree_luts for price in luts))
    logic = Engine("logic", LOGIC_BITS, LOGIC_VOTE_BITS + 2 * (not classes), prices)
    is_small = (options.board or DEFAULT_CHIP).block_rams < FEW_BLOCK_RAMS
    vote_bits = 8 if classes <= MANY_CLASSES else 5
    stored = [Engine("stored", bits, vote_bits, STORED_PRICES) for bits in (24, 16)[is_small:]]
    if options.engine == "stored" or options.reloadable:
        return stored
    return [logic] if options.engine == "logic" else [*stored, logic]


def _modest(examples: SignalExamples, engine: Engine) -> SignalForest:
    """A stand-in for the least model that is worth the engine: a few bands, and trees on each."""
    source, scores = examples.source, max(1, len(examples.classes))
    bank = Bank(
        source.window, engine.bits, scaled_channels(examples.windows, source.words, engine.bits)
    )
    bands = range(len(source.words), len(source.words) + 2 * MODEST_BANDS, 2)
    filters = (
        each
        for band in bands
        for each in (Filter(Operation.SUM, 0, 0, 1), Filter(Operation.ENVELOPE, band, band, 2))
    )
    comparisons = tuple(Comparison(band + 1, NO_REFERENCE, 1) for band in bands)
    count, vote = max(1, min(MODEST_TREES, MODEST_VOTES // scores)), 2 ** (engine.vote_bits - 1) - 1
    return SignalForest(
        source=source,
        bank=replace(bank, filters=tuple(filters), comparisons=comparisons),
        trees=tuple(Tree(0, bank.steps, (Literal(i % len(bands), 0, 1),)) for i in range(count)),
        votes=((*[-vote] * (scores - 1), vote),) * count,
        biases=(0,) * scores,
        target=Classes(examples.classes) if examples.classes else Quantity(QUANTITY_BITS, 0, 1),
        engine=engine.name,
    )

"""Checking a circuit against its golden model, at any level from the core to the bitstream."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gatewood.boards.protocol import BYTE_BITS
from gatewood.cocotb_tests.job import Wiring
from gatewood.flows.sim.bench import Bench, MismatchError
from gatewood.flows.sim.sensing import simulate_sensor
from gatewood.flows.sim.simulators import default_simulator, ensure_simulator
from gatewood.flows.tools import work_folder
from gatewood.models.dense.golden import Dense
from gatewood.models.encoding import words
from gatewood.models.encoding.words import Words
from gatewood.models.errors import InputError
from gatewood.models.faults.checks import Checks, directed_checks
from gatewood.models.files import check_output_file
from gatewood.models.model import Fitted, Model, as_model
from gatewood.models.progress import log, progress_bar
from gatewood.rtl.convert import write_verilog, write_vhdl
from gatewood.rtl.core import Core, CoreOptions, plan_core
from gatewood.rtl.export import CHECK_FILES, MANIFEST, TOP, write_vectors
from gatewood.rtl.link.pace import plan_pace
from gatewood.rtl.sensors.top import plan_sensor_top
from gatewood.rtl.top import TOP_NAME, Top, plan_top

LEVELS = ("core", "board", "netlist", "bitstream")
RANDOM_WORDS = 512
CORE_CLOCKS = 100_000
PIN_CLOCKS = {"icarus": 20_000, "verilator": 400_000}
"""Each is what the directed words may cost at worst. At the pins the rows get half as much."""
WINDOW_CLOCKS = {"icarus": 150_000, "ghdl": 150_000, "verilator": 2_000_000}
"""What a signal's windows may cost, since one can take millions. Corner cases get half as much."""
ROW_CLOCKS = {name: 10 * clocks for name, clocks in WINDOW_CLOCKS.items()}
"""What the rows of any other core that reads its model from memory may cost."""
BEAT_CLOCKS = 25
"""The bench takes as long over a beat as the simulator does over so many clocks."""
LEAST_CORE_WORDS, LEAST_PIN_WORDS = 8, 2
LONG_CLOCKS = 100_000


def simulate(
    model: Model | Fitted,
    inputs: Words,
    *,
    simulator: str | None = None,
    level: str = "core",
    options: CoreOptions | None = None,
    baud: int | None = None,
    build: str | Path | None = None,
    rows: int | None = None,
    clocks: int | None = None,
    checks: Checks | None = None,
    seed: int = 0,
    waves: str | Path | None = None,
    sources: Sequence[Path] | None = None,
    test_modules: Sequence[str] = (),
    usb_latency: float = 0.0,
) -> dict[str, Any]:
    """Run the tests of a level on directed words and on `inputs`, and return a summary.

    The best directed words are sent, as many as fit `clocks`: by default what is quick, but no
    fewer than the rows. They are searched for, unless given as `checks`. Only the first `rows`
    inputs are sent: by default all of them, but to a chip or a slow core what is quick. The
    circuit is generated anew, or comes from the folder `build`, or is the HDL in `sources`. Under
    `ghdl` it is the core's VHDL. cocotb's `test_modules` are run last.
    """
    model = as_model(model)
    if level not in LEVELS:
        raise InputError(f"there is no level {level!r}; choose one of {', '.join(LEVELS)}")
    if build and level not in LEVELS[2:]:
        raise InputError("a build holds a netlist and a bitstream; choose one with --level")
    if simulator == "ghdl" and level != "core":
        raise InputError("only the core comes as VHDL; leave out --level, or choose another --sim")
    if waves:
        check_output_file(waves, [*(sources or ()), build])
    options = options or CoreOptions()
    core = plan_core(model, options)
    model = core.model
    if options.sensor and level != "core":
        chip = plan_sensor_top(core, options, baud)
        return simulate_sensor(
            chip, inputs, level=level, simulator=simulator, build=build, rows=rows, waves=waves
        )
    top = None if level == "core" else plan_top(core, options, baud)
    checks = checks or directed_checks(model, inputs, seed)
    # At the pins a word takes a thousand clocks, which repays Verilator's build.
    is_long = top or _is_long(core, len(inputs), len(checks.directed), rows, clocks)
    preferred = "verilator" if is_long else "icarus"
    tool = ensure_simulator(simulator) if simulator else default_simulator(preferred)
    simulator = tool.name

    word_clocks = _word_clocks(top) if top else core.interval
    quota = _quota(core, top, simulator, len(inputs), len(checks.directed), rows, clocks)
    chosen = inputs[: quota.rows]
    groups = _choose_words(model, checks, quota, np.random.default_rng(seed))
    others = np.concatenate([*groups.values()])
    modules = [f"gatewood.cocotb_tests.{'pin' if top else 'core'}_bench", *test_modules]
    measured: dict[str, Any] = {}
    with work_folder() as folder:
        sources = sources or _write_sources(core, top, level, tool.language, folder, build)
        bench = Bench(tool, sources, TOP_NAME if top else TOP, folder, waves=bool(waves))
        manifest = write_vectors(core, folder, chosen if len(chosen) else None, others)
        (folder / MANIFEST).write_text(json.dumps(manifest | model.word_layout()))
        try:
            with progress_bar("Simulating", len(chosen) + len(others), unit="word") as bar:
                bench.run(
                    ",".join(modules),
                    top and wiring_of(top, usb_latency),
                    lambda news: (bar if isinstance(news, int) else measured).update(news),
                    seed,
                )
        except MismatchError as error:
            remedy = (
                "For a waveform that ends there, run `gatewood sim` again with --waves FILE.vcd"
            )
            if waves:
                bench.save_waves(Path(waves))
                remedy = f"The waveform in {waves} ends there"
            cause = _in_the_users_terms(str(error), model, groups)
            raise MismatchError(f"the {level} fails under {simulator}: {cause}\n{remedy}") from None
        if waves:
            bench.save_waves(Path(waves))

    counts = {name: len(group) for name, group in ({"rows": chosen} | groups).items() if len(group)}
    sent = ", ".join(f"{name}: {count:,}" for name, count in counts.items())
    coverage = checks.coverage(np.concatenate([others, chosen]))
    log.info("The %s matches the golden model under %s (%s).", level, simulator, sent)
    log.info("%s", coverage)
    if not top and len(groups["corner cases"]) < len(checks.corners):
        needed = (len(checks.words) + 1) * word_clocks
        all_of = f"{len(checks.directed):,} directed words and {len(checks.corners):,} corner cases"
        log.info("--clocks %d sends all %s.", needed, all_of)
    elif quota.directed < len(checks.directed):
        needed = math.ceil((len(checks.directed) + 1) * word_clocks)
        log.info("--clocks %d sends all %s directed words.", needed, f"{len(checks.directed):,}")
    if rows is None and len(chosen) < len(inputs):
        slow = "The pins are" if top else "This core is"
        log.info("%s slow to simulate; --rows %d sends every row.", slow, len(inputs))
    summary = {"level": level, "simulator": simulator, "words": counts}
    return summary | {"coverage": coverage._asdict()} | measured


def wiring_of(top: Top, usb_latency: float = 0.0) -> Wiring:
    return Wiring(
        clock_hz=top.clock_hz, baud=top.baud, reset_clocks=top.reset_clocks, usb_latency=usb_latency
    )


def _write_sources(
    core: Core, top: Top | None, level: str, language: str, folder: Path, build: str | Path | None
) -> list[Path]:
    if top is None:
        return [(write_vhdl if language == "vhdl" else write_verilog)(core, TOP, folder)]
    if level == "board":
        return [write_verilog(top, TOP_NAME, folder)]
    # edalize is slow to import, and the other levels do without it.
    from gatewood.flows.sim.gatelevel import write_gate_level

    return write_gate_level(top, level, folder, Path(build) if build else None)


def _word_clocks(top: Top) -> float:
    return plan_pace(top.core, top.transport).word_bytes * BYTE_BITS * top.transport.bit_clocks


def _cost(core: Core) -> int:
    """Of a word, in clocks."""
    return core.interval + BEAT_CLOCKS * core.input.beats


def _is_stored(core: Core) -> bool:
    """Whether its model is mostly in memory, which makes it quick to build and slow to answer."""
    return core.counts_block_ram_apart or isinstance(core.model, Dense)


class _Quota(NamedTuple):
    """The most words of each sort. None is all."""

    rows: int | None
    directed: int
    corners: int | None
    random: int


def _quota(
    core: Core,
    top: Top | None,
    simulator: str,
    inputs: int,
    directed: int,
    rows: int | None,
    clocks: int | None,
) -> _Quota:
    """Corner cases and random words share what is left of a quick run, but always get a few."""
    quick_clocks = PIN_CLOCKS[simulator] if top else CORE_CLOCKS
    word_clocks = _word_clocks(top) if top else core.interval
    least = LEAST_PIN_WORDS if top else LEAST_CORE_WORDS
    if is_window := core.model.kind == "signal" and not top:
        windows = max(LEAST_PIN_WORDS, WINDOW_CLOCKS[simulator] // _cost(core))
        least, rows = min(least, windows), windows if rows is None else rows
    elif rows is None and not top and _is_stored(core):
        rows = max(least, ROW_CLOCKS[simulator] // _cost(core))
    quick = max(least, int(min(quick_clocks, clocks or quick_clocks) / word_clocks))
    rows = max(least, quick // 2) if top and rows is None else rows
    # A directed word is worth more than a row, so whoever waits for the rows gets as many of them.
    sent = inputs if rows is None else min(inputs, rows)
    most = max(least, int(clocks / word_clocks)) if clocks else max(quick, sent)
    spare = max(1, quick // 16, (quick - min(directed, most)) // 2)
    corners = max(windows // 2, sent // 2, most - directed) if is_window else spare if top else None
    return _Quota(rows, most, corners, min(RANDOM_WORDS, spare))


def _is_long(core: Core, inputs: int, directed: int, rows: int | None, clocks: int | None) -> bool:
    """Whether a core's run repays Verilator's build."""
    quota = _quota(core, None, "verilator", inputs, directed, rows, clocks)
    count = len(range(inputs)[: quota.rows]) + min(directed, quota.directed) + 2 * LEAST_CORE_WORDS
    # Beats take the bench as long under either simulator, but Icarus would get fewer windows.
    word_clocks = _cost(core) if core.model.kind == "signal" else core.interval
    return _is_stored(core) and count * word_clocks > LONG_CLOCKS


def _choose_words(
    model: Model, checks: Checks, quota: _Quota, rng: np.random.Generator
) -> dict[str, Words]:
    """All but the rows, in the order of sending."""
    corners = checks.corners if quota.corners is None else rng.permutation(checks.corners)
    return {
        "directed words": checks.directed[: quota.directed],
        "corner cases": corners[: quota.corners],
        "random words": words.random_words(quota.random, model.input_bits, rng),
    }


def _in_the_users_terms(failure: str, model: Model, groups: dict[str, Words]) -> str:
    """A bench knows only files and bits. This names a word's group, and what an answer means."""
    places = [
        f"word {index + 1} of the {name}"
        for name, group in groups.items()
        for index in range(len(group))
    ]

    def place(match: re.Match) -> str:
        return places[int(match[1]) - 1] if match[2] == CHECK_FILES[0] else f"row {match[1]}"

    def answer(match: re.Match) -> str:
        # A faulty circuit can give a word that stands for no answer.
        with suppress(LookupError, ValueError, OverflowError):
            word = words.from_ints([int(match[1], 16)], model.output_bits)
            return f"{match[0]} ({model.lines(word)[0]})"
        return match[0]

    failure = re.sub(r"word (\d+) of (\w+\.hex)", place, failure)
    return re.sub(r"(?:golden model|circuit) +0x(\w+)", answer, failure)

"""Checking a circuit against its golden model, at any level from the core to the bitstream."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gatewood.boards.protocol import BYTE_BITS, DEFAULT_BAUD, takes_batches
from gatewood.cocotb_tests.job import CoreJob, PinJob, Vectors, Violation, Wiring, WrongAnswer
from gatewood.flows.sim.bench import Bench
from gatewood.flows.sim.simulators import ensure_simulator
from gatewood.flows.tools import work_folder
from gatewood.models.encoding import words
from gatewood.models.encoding.words import Words
from gatewood.models.errors import GatewoodError, InputError
from gatewood.models.model import Model
from gatewood.models.modelfile import fingerprint
from gatewood.models.progress import log, progress_bar
from gatewood.rtl.convert import write_verilog, write_vhdl
from gatewood.rtl.core import Core, CoreOptions, plan_core
from gatewood.rtl.export import TOP
from gatewood.rtl.link.pace import plan_identity
from gatewood.rtl.top import TOP_NAME, Top, plan_top

LEVELS = ("core", "board", "netlist", "bitstream")
ROWS = "rows"
RANDOM_WORDS = 512
STRESSED_WORDS = 128
CORE_CLOCKS = 100_000
"""What the random words may cost at worst, and the stressed ones: a slow core gets fewer."""
PIN_CLOCKS = {"icarus": 20_000, "verilator": 400_000}
"""What the rows may cost at the pins by default. The other words get half as much."""
FAULTS = 4


class MismatchError(GatewoodError):
    """The circuit does not do what the golden model does."""


def simulate(
    model: Model,
    inputs: Words,
    *,
    simulator: str | None = None,
    level: str = "core",
    options: CoreOptions | None = None,
    baud: int = DEFAULT_BAUD,
    build: str | Path | None = None,
    rows: int | None = None,
    faults: int | None = None,
    seed: int = 0,
    waves: str | Path | None = None,
    sources: Sequence[Path] | None = None,
    usb_latency: float = 0.0,
) -> dict[str, Any]:
    """Run the bench of a level on `inputs`, corner cases and random words, and return a summary.

    Only the first `rows` inputs are sent. By default that is all of them at the level `core`, and
    what fits `PIN_CLOCKS` at the others, which also take `faults` and `usb_latency`. The circuit
    is generated anew, or comes from the folder `build`, or is the HDL in `sources`. Under `ghdl`
    it is the core's VHDL.
    """
    if level not in LEVELS:
        raise InputError(f"there is no level {level!r}; choose one of {', '.join(LEVELS)}")
    if build and level not in LEVELS[2:]:
        raise InputError("a build holds a netlist and a bitstream; choose one with --level")
    if simulator == "ghdl" and level != "core":
        raise InputError("only the core comes as VHDL; leave out --level, or choose another --sim")
    if waves and Path(waves).is_dir():
        raise InputError(f"{waves} is a folder; name a file for the waveform")
    options = options or CoreOptions()
    core = plan_core(model, options)
    top = None if level == "core" else plan_top(core, options, baud)
    # At the pins a word takes a thousand clocks, which repays Verilator's build.
    simulator = simulator or ("verilator" if top else "icarus")
    tool = ensure_simulator(simulator)

    rng = np.random.default_rng(seed)
    job: CoreJob | PinJob
    if top:
        job = _pin_job(top, inputs, rows, PIN_CLOCKS[simulator], faults, usb_latency, rng)
        total = sum(map(len, job.groups)) + 2 * len(job.stressed) + 2 * job.faults
    else:
        job = _core_job(core, inputs[:rows], rng)
        total = sum(map(len, job.groups)) + len(job.stressed)
    with work_folder() as folder:
        sources = sources or _write_sources(core, top, level, tool.language, folder, build)
        bench = Bench(tool, sources, TOP_NAME if top else TOP, folder, waves=bool(waves))
        module = f"gatewood.cocotb_tests.{'pin' if top else 'core'}_bench"
        with progress_bar("Simulating", total, unit="word") as bar:
            verdict = bench.run(module, job, lambda count: bar.update(int(count)))
        if waves:
            bench.save_waves(Path(waves))

    if isinstance(verdict, Violation | WrongAnswer):
        wrong = isinstance(verdict, WrongAnswer)
        cause = _describe(model, [*job.groups, job.stressed], *verdict.args) if wrong else verdict
        remedy = "For a waveform that ends there, run `gatewood sim` again with --waves FILE.vcd"
        if waves:
            remedy = f"The waveform in {waves} ends there"
        raise MismatchError(f"the {level} fails under {simulator}: {cause}\n{remedy}")
    counts = {group.name: len(group) for group in job.groups}
    sent = ", ".join(f"{name}: {count:,}" for name, count in counts.items())
    log.info("The %s matches the golden model under %s (%s).", level, simulator, sent)
    if rows is None and counts.get(ROWS, 0) < len(inputs):
        log.info("The pins are slow to simulate; --rows %d sends every row.", len(inputs))
    return {"level": level, "simulator": simulator, "words": counts, **verdict}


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


def _vectors(model: Model, groups: dict[str, Words]) -> list[Vectors]:
    return [
        Vectors(name, group, model.evaluate(group)) for name, group in groups.items() if len(group)
    ]


def _mixture(
    model: Model, groups: dict[str, Words], count: int, rng: np.random.Generator
) -> Vectors:
    """Words drawn evenly from the groups."""
    drawn = [rng.choice(group, count) for group in groups.values() if len(group)]
    mixed = rng.permutation(np.concatenate(drawn))[:count]
    return Vectors("words sent under stress", mixed, model.evaluate(mixed))


def _core_job(core: Core, inputs: Words, rng: np.random.Generator) -> CoreJob:
    model = core.model
    affordable = max(8, CORE_CLOCKS // core.interval)
    noise = words.random_words(min(RANDOM_WORDS, affordable), model.input_bits, rng)
    groups = {ROWS: inputs, **model.corner_cases(rng), "random words": noise}
    return CoreJob(
        input=core.input,
        output=core.output,
        input_bits=model.input_bits,
        latency=core.latency,
        interval=core.interval,
        groups=_vectors(model, groups),
        stressed=_mixture(model, groups, min(STRESSED_WORDS, max(4, affordable // 4)), rng),
        seed=int(rng.integers(2**32)),
    )


def _pin_job(
    top: Top,
    inputs: Words,
    rows: int | None,
    clocks: int,
    faults: int | None,
    usb_latency: float,
    rng: np.random.Generator,
) -> PinJob:
    model = top.core.model
    identity = plan_identity(top.core, top.clock_hz, top.baud)
    line_bytes = identity.stride / 8 + (0 if takes_batches(identity) else identity.gap)
    affordable_bytes = clocks * top.baud / top.clock_hz / BYTE_BITS
    affordable = max(2, int(affordable_bytes / line_bytes))
    if faults is None:
        # Each costs a few of the core's worst cases, spent in waiting for a reply.
        faults = min(FAULTS, int(4 * affordable_bytes / identity.gap))
    others = {
        **model.corner_cases(rng),
        "random words": words.random_words(RANDOM_WORDS, model.input_bits, rng),
    }
    groups = {
        ROWS: inputs[: rows or affordable],
        "corner cases and random words": _mixture(model, others, affordable // 2, rng).inputs,
    }
    return PinJob(
        wiring=wiring_of(top, usb_latency),
        fingerprint=fingerprint(model),
        input_bits=model.input_bits,
        output_bits=model.output_bits,
        groups=_vectors(model, groups),
        stressed=_mixture(model, groups, min(max(3, affordable // 16), 16), rng),
        faults=faults,
        seed=int(rng.integers(2**32)),
    )


def _describe(model: Model, groups: list[Vectors], name: str, index: int, answer: Words) -> str:
    vectors = next(group for group in groups if group.name == name)

    def spelled(word: Words) -> str:
        text = f"0x{word[::-1].tobytes().hex()}"
        # A faulty circuit can give a word that stands for no answer.
        with suppress(LookupError, ValueError):
            text += f" ({model.lines(word[None])[0]})"
        return text

    place = f"row {index + 1}" if name == ROWS else f"word {index + 1} of the group '{name}'"
    return (
        f"wrong answer to {place}\n"
        f"  input         0x{vectors.inputs[index][::-1].tobytes().hex()}\n"
        f"  golden model  {spelled(vectors.expected[index])}\n"
        f"  circuit       {spelled(answer)}"
    )

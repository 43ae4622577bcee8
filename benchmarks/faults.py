"""What directed words catch: `python benchmarks/faults.py MODEL DATA [--rtl N] [--bitstreams N]`.

The search may start from the training rows. It is judged by the faults that a million other words
show: the test rows, those rows perturbed, and random words. For a forest, `--rtl` and
`--bitstreams` then plant some of those faults in real circuits, whose check must fail.
With an empty folder as NUMBA_CACHE_DIR, the first search takes as long as a new user's.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np
from numpy.typing import NDArray
from timing import cpu_seconds

from gatewood import load_model, read_table
from gatewood.boards.board import load_board
from gatewood.flows.sim.gatelevel import write_gate_level
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.flows.tools import work_folder
from gatewood.models.encoding.words import Words, to_fields
from gatewood.models.faults.checks import Checks, directed_checks
from gatewood.models.faults.forest import Fault, ForestFaults
from gatewood.models.faults.search import Codes, Faults, random_codes
from gatewood.models.forest.golden import Forest
from gatewood.models.forest.literals import OneOf
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.export import TOP
from gatewood.rtl.top import plan_top

BLOCK = 10_000
FASTEST_BAUD = 3_000_000
EVERY_WORD = 10**10
"""An allowance of clocks that holds all the directed words."""


def other_words(faults: Faults, rows: Words, count: int) -> Iterator[Codes]:
    """The rows, and then in turn uniform words, leaning words and two perturbations of the rows."""
    rng, real = np.random.default_rng(1), to_fields(rows, faults.widths)
    sizes, shape = 1 << np.array(faults.widths), (min(BLOCK, count), len(faults.widths))
    yield real
    for block in range(count // shape[0]):
        one, other = real[rng.integers(len(real), size=(2, shape[0]))]
        strength = rng.random((shape[0], 1)) / 2
        if block % 4 == 0:
            codes = rng.integers(sizes, size=shape)
        elif block % 4 == 1:
            codes = random_codes(shape[0], faults.widths, rng)
        elif block % 4 == 2:
            codes = np.where(rng.random(shape) < strength, other, one)
        else:
            codes = np.rint(one + rng.normal(size=shape) * strength * sizes / 2).clip(0, sizes - 1)
        yield codes.astype(real.dtype)


def shown(faults: Faults, rows: Words, count: int) -> NDArray[np.bool_]:
    """Whether any of the other words shows each fault."""
    visible = np.zeros(faults.count, bool)
    for codes in other_words(faults, rows, count):
        visible = faults.caught(codes, visible)
    return visible


def planted(forest: Forest, fault: Fault) -> Forest:
    """The forest with this fault in it."""
    kind, index, detail = fault[:3]
    literals, gates, votes, biases = map(
        list, (forest.literals, forest.gates, forest.votes, forest.biases)
    )
    if kind == "table entry":
        gates[index] = gates[index]._replace(table=gates[index].table ^ 1 << detail)
    elif kind == "stuck signal" and index >= len(literals):
        gate = gates[index - len(literals)]
        gates[index - len(literals)] = gate._replace(table=detail * (2**2 ** len(gate.inputs) - 1))
    elif kind == "stuck signal":
        field = literals[index].field
        literals[index] = OneOf(field, tuple(range(detail << forest.encoder.widths[field])))
    elif kind == "threshold":
        literals[index] = replace(literals[index], threshold=literals[index].threshold + detail)
    elif kind == "set member":
        codes = tuple(sorted({*literals[index].codes} ^ {detail}))
        literals[index] = replace(literals[index], codes=codes)
    elif kind == "vote":
        votes[index] = votes[index]._replace(weight=votes[index].weight + detail)
    else:
        biases[index] += detail
    parts = {"literals": literals, "gates": gates, "votes": votes, "biases": biases}
    return replace(forest, **{name: tuple(part) for name, part in parts.items()})


def fails_with(forest: Forest, fault: Fault, checks: Checks, level: str, **settings) -> bool:
    """Whether a circuit with this fault gives a wrong answer to a directed word."""
    options = CoreOptions(board=load_board("icebreaker"))
    # The circuit must still give the sound model's fingerprint, or that alone would fail it.
    core = replace(plan_core(planted(forest, fault), options), model=forest)
    with work_folder() as folder:
        if level == "core":
            sources = [write_verilog(core, TOP, folder)]
        else:
            sources = write_gate_level(plan_top(core, options, FASTEST_BAUD), level, folder)
        settings |= {"level": level, "options": options, "baud": FASTEST_BAUD, "checks": checks}
        try:
            simulate(forest, checks.words[:0], sources=sources, clocks=EVERY_WORD, **settings)
        except MismatchError as error:
            if "wrong answer" not in str(error):
                raise
            return "directed words" in str(error)
    return False


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", help="an .npz with training and test rows")
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--rtl", type=int, default=0)
    parser.add_argument("--bitstreams", type=int, default=0)
    args = parser.parse_args()
    model = load_model(args.model)
    training, test = (model.encode(read_table(args.data, part=part)) for part in ("train", "test"))

    start = cpu_seconds()
    faults = directed_checks(model, training, seed=1).faults
    print(f"the first search, which loads or compiles kernels: {cpu_seconds() - start:.1f} CPU s")
    visible = shown(faults, test, args.words)
    print(f"{faults.total:,} faults; of {faults.count:,}, other words show {visible.sum():,}")

    def share(words: Words, among: NDArray = visible) -> str:
        return f"{faults.caught(to_fields(words, faults.widths))[among].mean():.2%}"

    print(f"{len(test):,} test rows catch {share(test)}")
    for name, rows in ("from no rows", None), ("from the training rows", training):
        start = cpu_seconds()
        checks = directed_checks(model, rows)
        words, seconds = checks.directed, cpu_seconds() - start
        print(f"{name}: {len(words):,} words in {seconds:.1f} CPU s catch {share(words)}")
        print(f"  the first 100: {share(words[:100])}; the first 1,000: {share(words[:1000])}")
        print(f"  {checks.coverage(words)}")

    if not isinstance(faults, ForestFaults):
        return

    kinds = np.array([fault.kind for fault in faults.listed])
    groups = {kind: np.flatnonzero(visible & (kinds == kind)) for kind in np.unique(kinds[visible])}
    print(*(f"  {kind}: {share(words, among)}" for kind, among in groups.items()), sep="\n")
    # The kinds take turns, or nearly all would be table entries.
    rng, turns = np.random.default_rng(0), cycle(groups.values())
    for level, count in ("core", args.rtl), ("bitstream", args.bitstreams):
        chosen = [faults.listed[rng.choice(next(turns))] for _ in range(count)]
        if chosen:
            failed = sum(fails_with(model, fault, checks, level) for fault in chosen)
            print(f"{level}: the check fails for {failed} of {count} planted faults")


if __name__ == "__main__":
    main()

"""Armstrong's rule: `python benchmarks/counters.py [DATA_FOLDER NAME ...]`.

With no arguments it measures single trees, the multiplexer and x squared. With a folder, it trains
on each NAME.npz with the default settings, counts by Yosys, and scores and simulates the test rows.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from timing import cpu_seconds

from gatewood import CoreOptions, CounterALNClassifier, CounterALNRegressor, read_table, simulate
from gatewood.kinds.aln import KIND
from gatewood.kinds.aln.fit import counted_luts, fit
from gatewood.models.counters.tree import AdaptiveTree, Responsibility
from gatewood.models.counters.voter import STATES
from gatewood.models.examples import read_examples

TABLE = np.arange(2048)[:, None] >> np.arange(11) & 1
MULTIPLEXER = TABLE[np.arange(2048), 3 + TABLE[:, :3] @ [1, 2, 4]] == 1
LEAVES, PASSES = 1024, 40


def single_trees(rule: Responsibility, seeds: int) -> None:
    """With no guided wiring, pruning or voting. A tree stops once it is exact."""
    rows, results = np.packbits(TABLE, axis=1, bitorder="little"), []
    for rng in map(np.random.default_rng, range(seeds)):
        tree = AdaptiveTree.random(rng.integers(0, 22, LEAVES), rng)
        for _ in range(PASSES):
            responsible = tree.adapt(rows, MULTIPLEXER, rng.permutation(2048), rule, STATES[rule])
            answers, visited = tree.evaluate(rows)
            if (answers == MULTIPLEXER).all():
                break
        shares = np.array([responsible, visited]) / 2048 / (LEAVES - 1)
        results.append([(answers == MULTIPLEXER).mean(), *shares])
    accuracy, responsible, visited = np.transpose(results)
    print(
        f"{rule.name}: {accuracy.min():.1%} to {accuracy.max():.1%}, "
        f"exact on {(accuracy == 1).sum()} of {seeds}; of the gates, "
        f"{responsible.mean():.1%} are responsible and evaluation visits {visited.mean():.1%}"
    )


def functions(seeds: int) -> None:
    start = time.process_time()
    fits = [
        CounterALNClassifier(confirm=False, random_state=seed).fit(TABLE, MULTIPLEXER)
        for seed in range(4 * seeds)
    ]
    seconds = (time.process_time() - start) / len(fits)
    exact = sum(each.score(TABLE, MULTIPLEXER) == 1 for each in fits)
    luts = counted_luts(fits[0].model_, CoreOptions())
    print(f"multiplexer: exact on {exact} of {len(fits)}, {seconds:.1f} s each; seed 0 {luts} LUT4")

    x, between = (np.linspace(-1, 1, count)[:, None] for count in (1000, 9973))
    start = time.process_time()
    models = [
        CounterALNRegressor(confirm=False, random_state=seed).fit(x, x[:, 0] ** 2).model_
        for seed in range(seeds)
    ]
    seconds = (time.process_time() - start) / seeds
    worst = max(
        np.abs(m.predict(between) - between[:, 0] ** 2).max() / m.target.step for m in models
    )
    luts = counted_luts(models[0], CoreOptions())
    print(f"x squared: at worst {worst:.2f} levels off, {seconds:.1f} s each; seed 0 {luts} LUT4")


def table(path: Path) -> None:
    start = cpu_seconds()
    examples = read_examples(read_table(path, part="train"), None)
    forest = fit(examples, KIND.configure(rule="counters"), CoreOptions())
    seconds, test = cpu_seconds() - start, read_table(path)
    simulate(forest, forest.encode(test), simulator="icarus", rows=500)
    luts = counted_luts(forest, CoreOptions())
    print(f"{path.stem}: {forest.score(test)}, {luts} LUT4, {seconds:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("names", nargs="*", default=["adult", "letter", "optdigits", "concrete"])
    parser.add_argument("--seeds", type=int, default=8)
    args = parser.parse_args()
    if args.folder:
        for name in args.names:
            table(args.folder / f"{name}.npz")
    else:
        for rule in Responsibility:
            single_trees(rule, args.seeds)
        functions(args.seeds)


if __name__ == "__main__":
    main()

"""Accuracy against size: `python benchmarks/forest_size.py DATA_FOLDER`.

The folder holds NAME.npz files with x_train, y_train, x_test and y_test; public sets that it lacks
are fetched. Each forest is trained with a budget and nothing else, counted by Yosys, scored on the
test rows and checked in simulation. Each run has one core to itself.
"""

import argparse
import re
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed, parallel_config
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter
from public_data import data_file
from timing import cpu_seconds

from gatewood import CoreOptions, read_table, save_model, simulate
from gatewood.kinds.aln import KIND
from gatewood.kinds.aln.fit import counted_luts, fit
from gatewood.models.examples import read_examples

DOCS = Path(__file__).parent.parent / "docs"
TREELUT = [
    ("adult", 0.8640, 571),
    ("adult", 0.8665, 1217),
    ("fashion_mnist", 0.8270, 979),
    ("fashion_mnist", 0.8600, 4496),
    ("fashion_mnist", 0.8787, 11965),
    ("letter", 0.8962, 3540),
    ("letter", 0.9343, 9815),
    ("magic", 0.8730, 443),
    ("magic", 0.8872, 2109),
    ("mnist", 0.9042, 978),
    ("mnist", 0.9598, 4296),
    ("mnist", 0.9741, 12352),
    ("optdigits", 0.9366, 878),
    ("optdigits", 0.9577, 3666),
    ("pendigits", 0.9560, 1029),
    ("pendigits", 0.9648, 2221),
]
"""Data set, accuracy and LUT4s. docs/benchmarks.md gives the method."""


def measure(path: Path, luts: int, seed: int, args: argparse.Namespace) -> dict:
    start = cpu_seconds()
    examples = read_examples(read_table(path, part="train"), None, args.task, args.image)
    forest = fit(examples, KIND.configure(luts=luts, seed=seed), CoreOptions())
    seconds = cpu_seconds() - start
    if args.save:
        save_model(forest, args.save / f"{path.stem}-{luts}-{seed}.model")
    test = read_table(path)
    for simulator in args.sim:
        simulate(forest, forest.encode(test), simulator=simulator, rows=args.rows)
    counted, score = counted_luts(forest, CoreOptions()), forest.score(test)
    if counted > luts:
        raise SystemExit(f"{path.stem}, seed {seed}: {counted:,} LUT4 is over its budget")
    percent = 100 * score.get("accuracy", score.get("r2"))
    run = {"data": path.stem, "budget": luts, "seed": seed}
    print(*run.values(), counted, f"{percent:.2f}", f"{seconds:.0f}", flush=True)
    return run | {"luts": counted, "score": percent, "seconds": seconds}


def summarise(runs: list[dict]) -> pd.DataFrame:
    """The mean over the seeds, beside TreeLUT's figures where the budget is a sixth of one."""
    groups = pd.DataFrame(runs).groupby(["data", "budget"])
    table = groups.mean().assign(least=groups["score"].min(), most=groups["score"].max())
    peers = [(name, luts // 6, luts, 100 * accuracy) for name, accuracy, luts in TREELUT]
    columns = ["data", "budget", "peer_luts", "peer_score"]
    return table.reset_index().merge(pd.DataFrame(peers, columns=columns), how="left")


def markdown(table: pd.DataFrame) -> str:
    lines = [
        "| Data | LUT4 | Test score, % | Its range | CPU seconds | TreeLUT's LUT4 | Its score, % |",
        "|---|---|---|---|---|---|---|",
        *(
            f"| {row.data} | {row.luts:,.0f} | {row.score:.2f} "
            f"| {row.least:.2f} to {row.most:.2f} | {row.seconds:.0f} "
            f"| {row.peer_luts:,.0f} | {row.peer_score:.2f} |".replace("| nan", "| ")
            for row in table.itertuples()
        ),
    ]
    if len(lead := (table["score"] - table["peer_score"]).dropna()):
        lines.append(
            f"\nGatewood's lead is {lead.mean():.2f} points on average, "
            f"and runs from {lead.min():.2f} to {lead.max():.2f}."
        )
    return "\n".join(lines)


def plot(table: pd.DataFrame, pictures: list[tuple[str, str, str]]) -> Figure:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    *panels, key = figure.subplots(2, 4).flat
    for axes, (name, rows) in zip(panels, table.groupby("data"), strict=True):
        axes.plot(rows["luts"], rows["score"], "o-", label="Gatewood forest")
        axes.plot(rows["peer_luts"], rows["peer_score"], "s--", color="grey", label="TreeLUT")
        points = [(int(luts.replace(",", "")), float(y)) for of, luts, y in pictures if of == name]
        label = "Gatewood picture,\na pixel a clock"
        axes.plot([x for x, _ in points], [y for _, y in points], "*-", markersize=10, label=label)
        axes.set(title=name, xscale="log", xlim=(55, 16_000))
        axes.set_xticks([100, 1000, 10_000], ["100", "1,000", "10,000"])
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.margins(y=0.15)
        axes.grid(alpha=0.3)
    key.legend(*axes.get_legend_handles_labels(), loc="center", frameon=False, fontsize="large")
    key.axis("off")
    figure.supxlabel("LUT4 of the whole core, by Yosys")
    figure.supylabel("Test accuracy, %")
    return figure


def publish(table: pd.DataFrame, folder: Path) -> None:
    page = folder / "benchmarks.md"
    measured = page.read_text().split("<!-- pictures -->")[1].split("<!-- /pictures -->")[0]
    pictures = re.findall(r"(?m)^\| (\w+) \| ([\d,]+) \| ([\d.]+) ", measured)
    plot(table, pictures).savefig(folder / "forest-size.png", dpi=100)
    marked = r"(?s)(?<=<!-- forest_size -->\n).*(?=\n<!-- /forest_size -->)"
    page.write_text(re.sub(marked, markdown(table), page.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "runs",
        nargs="*",
        metavar="NAME:LUTS",
        help="default: a sixth of each of TreeLUT's sizes, for the table and plot in docs",
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sim", nargs="*", default=["icarus"], choices=["icarus", "verilator"])
    parser.add_argument("--rows", type=int, default=1000, help="the test rows to simulate")
    parser.add_argument("--task", choices=["classify", "regress"])
    parser.add_argument(
        "--image", type=lambda text: tuple(map(int, text.split("x"))), metavar="HxW"
    )
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the models")
    args = parser.parse_intermixed_args()
    runs = [run.split(":") for run in args.runs] or [(name, luts // 6) for name, _, luts in TREELUT]
    jobs = [
        delayed(measure)(data_file(args.folder, name), int(luts), seed, args)
        for name, luts in sorted(runs, key=lambda run: -int(run[1]))
        for seed in range(args.seeds)
    ]
    with parallel_config("loky", inner_max_num_threads=1):
        table = summarise(Parallel(-1)(jobs))
    print(markdown(table))
    if not args.runs:
        publish(table, DOCS)


if __name__ == "__main__":
    main()

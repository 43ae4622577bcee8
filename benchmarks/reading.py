"""Time and memory to read a million rows of 50 columns: python benchmarks/reading.py."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from gatewood.models.data.read import read_table

ROWS, COLUMNS, DISTINCT_ROWS = 1_000_000, 50, 10_000


def measure(path: Path) -> str:
    start = time.process_time()
    assert read_table(path).frame.shape == (ROWS, COLUMNS)
    seconds = time.process_time() - start
    peak_kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{path.stat().st_size / 1e6:.0f} MB | {seconds:.0f} s | {peak_kilobytes / 1e6:.1f} GB"


def main() -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(0, 100, (DISTINCT_ROWS, COLUMNS - 1))).add_prefix("column ")
    frame["label"] = rng.choice(["yes", "no"], DISTINCT_ROWS)
    short = frame.round(4)
    cases = {
        "Four decimals": short.to_csv(index=False),
        "Full precision": frame.to_csv(index=False),
        "Decimal commas": short.to_csv(index=False, sep=";", decimal=","),
        "Some irregular lines": short.to_csv(index=False) + ",,\n",
    }
    for name, text in cases.items():
        header, body = text.split("\n", 1)
        # A fresh process for each case, so that its peak memory is its own.
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
            path = Path(folder, "rows.csv")
            with path.open("w") as file:
                file.writelines([header, "\n", *[body] * (ROWS // DISTINCT_ROWS)])
            print(f"| {name} | {pool.submit(measure, path).result()} |")


if __name__ == "__main__":
    main()

"""Forests' clocks and latencies on an ECP5: `python benchmarks/forest_clock.py MODEL...`."""

import sys
from statistics import median

from gatewood import CoreOptions, load_model
from gatewood.flows.size import count_cells, measure_clock
from gatewood.rtl.core import plan_core


def row(optimize: str, name: str, figures: list[float]) -> None:
    luts, flip_flops, mhz, clocks, nanoseconds = figures
    print(
        f"| {optimize} | {name} | {luts:,.0f} | {flip_flops:.2f} | {mhz:.1f} | {clocks:.0f} "
        f"| {nanoseconds:.1f} |",
        flush=True,
    )


print("| --optimize | Model | LUT4 | Flip-flops a LUT | MHz | Clocks | ns |")
for optimize in "clock", "latency":
    rows = []
    for path in sys.argv[1:]:
        core = plan_core(load_model(path), CoreOptions(optimize=optimize))
        cells, mhz = count_cells(core), median(measure_clock(core, seed) for seed in (1, 2, 3))
        luts = cells["LUT4"] + 2 * cells.get("CCU2C", 0)
        rows.append([luts, cells["TRELLIS_FF"] / luts, mhz, core.latency, 1e3 * core.latency / mhz])
        row(optimize, path, rows[-1])
    row(optimize, "median", [median(column) for column in zip(*rows, strict=True)])

"""A signal core's size and speed: `python benchmarks/signal_core.py MODEL [ENGINE]`."""

import sys

from gatewood import CoreOptions, load_model
from gatewood.flows.size import count_luts, measure_clock
from gatewood.rtl.core import plan_core
from gatewood.rtl.signal.size import needs

model, options = load_model(sys.argv[1]), CoreOptions(engine=(*sys.argv, None)[2])
core, planned = plan_core(model, options), needs(model, options)
print(
    f"{len(model.bank.filters)} filters, {len(model.trees)} trees: "
    f"{count_luts(core):,} LUT4 (planned {planned.luts:,}), "
    f"{planned.block_rams} block RAMs of an iCE40, "
    f"{core.interval / model.bank.window:,.0f} clocks a sample, {measure_clock(core):.0f} MHz"
)

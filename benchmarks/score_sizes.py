"""What a score and a threshold add to cores: `python benchmarks/score_sizes.py MODEL...`."""

import sys

from gatewood import CoreOptions, load_model
from gatewood.flows.size import count_luts
from gatewood.rtl.core import plan_core

print("| Model | LUT4 | With --scores | With --adjustable-threshold |")
for path in sys.argv[1:]:
    model = load_model(path)
    choices = [CoreOptions(), CoreOptions(scores=True), CoreOptions(adjustable_threshold=True)]
    choices = choices if model.answer.classes == 2 else choices[:2]
    sizes = (f"{count_luts(plan_core(model, options)):,}" for options in choices)
    print(f"| {path} | {' | '.join(sizes)} |", flush=True)

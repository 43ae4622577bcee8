"""The cost of generating forests, and their Verilog's length: `python benchmarks/generation.py`."""

import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from gatewood import CoreOptions, load_board, write_rtl

# Only now, since the tests' folder gatewood would hide the package.
sys.path.append(str(Path(__file__).parent.parent / "tests"))
from random_models import random_forest

SHAPES = [(4, 14, 6), (10, 48, 16), (10, 140, 40), (26, 420, 100), (26, 3350, 400)]
"""Classes, trees and fields."""
OPTIONS = {
    "default": CoreOptions(),
    "--board icebreaker": CoreOptions(board=load_board("icebreaker")),
    "--optimize latency": CoreOptions(optimize="latency"),
}


def usage():
    """The CPU seconds and the most megabytes so far, of this process and its children."""
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(u.ru_utime + u.ru_stime for u in both), sum(u.ru_maxrss for u in both) / 1024


print("| Options | LUT4 by its plan | Bytes a LUT | CPU s | Most MB so far |")
for shape in SHAPES:
    forest = random_forest(0, *shape)
    for name, options in OPTIONS.items():
        start, _ = usage()
        with TemporaryDirectory() as folder:
            manifest = write_rtl(forest, folder, options)
            length = Path(folder, manifest["sources"][0]).stat().st_size
        (end, megabytes), luts = usage(), sum(manifest["planned_luts"].values())
        print(f"| {name} | {luts:,} | {length // luts:,} | {end - start:.1f} | {megabytes:.0f} |")

"""Deploy public data sets with default options, and print each one's placements and time.

Run it twice on a new machine: the first deploy also starts the tools and compiles the kernels.
"""

import argparse
import logging
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from public_data import data_file
from timing import cpu_seconds

from gatewood import CoreOptions, GatewoodError, deploy, load_board

CASES = {
    "letter": ("letter", {}),
    "mnist": ("mnist", {}),
    "fashion_mnist": ("fashion_mnist", {}),
    "adult": ("adult", {}),
    "mnist_image": ("mnist", {"image": (28, 28)}),
}
HEADINGS = "Data | Seed | Accuracy | Cells | Meets, MHz | Placements | Netlist words | s | CPU s"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the data sets")
    parser.add_argument("--only", nargs="+", choices=CASES, default=[*CASES][:-1])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--board", default="icebreaker")
    args = parser.parse_args()
    options, failures = CoreOptions(board=load_board(args.board)), 0

    log, placements = logging.getLogger("gatewood"), Placements()
    log.setLevel(logging.INFO)
    log.addHandler(placements)
    print(f"| {HEADINGS} |\n" + "|---" * 9 + "|")
    for case, seed in product(args.only, args.seeds):
        name, settings = CASES[case]
        data = data_file(args.data, name)
        placements.count, wall, cpu = 0, monotonic(), cpu_seconds()
        try:
            with TemporaryDirectory() as folder:
                report = deploy(data, options, folder, seed=seed, **settings)
        except GatewoodError as error:
            print(f"{case}, seed {seed}: {error}", file=sys.stderr)
            failures += 1
            continue
        print(
            f"| {case} | {seed} | {report['held_out']['accuracy']:.2%} "
            f"| {report['resources']['luts']['used']:,} | {report['clock']['reached_mhz']:.1f} "
            f"| {placements.count} | {report['netlist_check']['words']:,} "
            f"| {monotonic() - wall:.0f} | {cpu_seconds() - cpu:.0f} |",
            flush=True,
        )
    return 1 if failures else 0


class Placements(logging.Handler):
    """Counts those of every model tried, where the report has only the last model's."""

    count = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.count += record.getMessage().startswith("Placing and routing")


if __name__ == "__main__":
    sys.exit(main())

"""The stored forest on letter: trained for each board, simulated, built, and then reused.

    python benchmarks/stored.py DATA_FOLDER [BOARD...]

The folder is that of forest_size.py.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from public_data import data_file
from timing import cpu_seconds

from gatewood import CoreOptions, build_bitstream, load_board, read_table, simulate
from gatewood.flows.size import count_luts
from gatewood.kinds import kind_named
from gatewood.rtl.core import plan_core
from gatewood.rtl.link.pace import plan_pace
from gatewood.rtl.top import plan_top

ROWS = 100


def main(data, boards):
    file, kind = data_file(data, "letter"), kind_named("aln")
    training, test = (read_table(file, part=part) for part in ("train", "test"))
    print("| Board | Accuracy | LUT4 | Cells | RAMs | Clocks | Seen | Link | MHz | Build | Reuse |")
    for board in map(load_board, boards or ["icebreaker", "icestick"]):
        options, settings = CoreOptions(board=board, engine="stored"), kind.configure()
        forest = kind.training.fit(kind.training.prepare(training, settings), settings, options)
        core = plan_core(forest, options)
        seen = simulate(forest, forest.encode(test)[:ROWS], options=options, simulator="verilator")
        with TemporaryDirectory() as folder:
            start = cpu_seconds()
            report = build_bitstream(forest, options, folder)
            built = cpu_seconds()
            build_bitstream(replace(forest, votes=forest.votes[1:]), options, folder, reuse=folder)
            seconds = built - start, cpu_seconds() - built
        word_bytes = plan_pace(core, plan_top(core, options).transport).word_bytes
        cells = [board.name, f"{forest.score(test)['accuracy']:.2%}", count_luts(core)]
        cells += [report["resources"][key]["used"] for key in ("luts", "block_rams")]
        cells += [core.interval, seen["interval"], round(board.baud / 10 / word_bytes)]
        cells += [round(report["clock"]["reached_mhz"]), *(f"{each:.1f}" for each in seconds)]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

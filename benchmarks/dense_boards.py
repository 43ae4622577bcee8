"""Networks and a map: trained for a board, checked against the golden model, and built.

    python benchmarks/dense_boards.py DATA_FOLDER

The folder is that of mlp_peer.py.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mlp_peer import load

from gatewood import CoreOptions, KohonenMap, MLPClassifier, build_bitstream, load_board, simulate
from gatewood.models.data.table import as_table
from gatewood.rtl.core import plan_core

CASES = [
    ("adult", MLPClassifier(board="icestick"), "core"),
    ("pendigits", KohonenMap((8, 8), board="icebreaker"), "netlist"),
    ("mnist", MLPClassifier(board="ulx3s-85f"), "core"),
]


def main(data):
    print("| Data | Board | Model | Accuracy | Cells | RAMs | DSPs | Clocks | MHz |")
    for name, estimator, level in CASES:
        x, y, x_test, y_test, _ = load(data, name)
        model, options = estimator.fit(x, y).model_, CoreOptions(board=load_board(estimator.board))
        answers = getattr(estimator, "predict_label", estimator.predict)(x_test)
        with TemporaryDirectory() as folder:
            report = build_bitstream(model, options, folder)
            settings = {"simulator": "verilator", "level": level, "options": options, "rows": 40}
            build = None if level == "core" else folder
            simulate(model, model.encode(as_table(x_test)), build=build, **settings)
        cells = [
            name,
            estimator.board,
            "-".join(map(str, [model.shape.layers[0][0], *model.shape.units])),
        ]
        cells += [f"{(answers == y_test).mean():.2%}"]
        cells += [f"{report['resources'][key]['used']:,}" for key in ("luts", "block_rams", "dsps")]
        cells += [
            f"{plan_core(model, options).interval:,}",
            f"{report['clock']['reached_mhz']:.0f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Raw words against the host's codes: `python benchmarks/raw_inputs.py DATA_FOLDER`.

Each model is trained twice with the same options and seed, once with `--inputs`, and is scored on
the test rows. Its size is counted by Yosys.
"""

import argparse
from pathlib import Path

import numpy as np
from public_data import data_file
from timing import cpu_seconds

from gatewood import CoreOptions, read_table
from gatewood.kinds import kind_named
from gatewood.kinds.size import counted_luts

INPUTS = {"letter": "int16", "magic": "int16*0.02"}
SETTINGS = {"aln": {"luts": 1000}, "mlp": {"hidden": (32,)}, "kohonen": {"grid": (12, 12)}}


def measure(path: Path, name: str, inputs: str | None, seed: int) -> tuple[float, int, float]:
    kind, start = kind_named(name), cpu_seconds()
    settings = kind.configure(**SETTINGS[name], inputs=inputs, seed=seed)
    prepared = kind.training.prepare(read_table(path, part="train"), settings)
    model = kind.training.fit(prepared, settings, CoreOptions())
    seconds = cpu_seconds() - start
    accuracy = model.score(read_table(path))["accuracy"]
    return 100 * accuracy, counted_luts(model, CoreOptions()), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--kinds", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    print("| Kind | Data | `--inputs` | Accuracy, % | Range | LUT4 | CPU seconds |")
    for kind in args.kinds:
        for data in args.data:
            for inputs in None, INPUTS[data]:
                path = data_file(args.folder, data)
                runs = np.array([measure(path, kind, inputs, seed) for seed in range(args.seeds)])
                accuracy, luts, seconds = runs.mean(axis=0)
                span = f"{runs[:, 0].min():.2f} to {runs[:, 0].max():.2f}"
                cells = kind, data, inputs or "none", f"{accuracy:.2f}", span, f"{luts:,.0f}"
                print("|", " | ".join(cells), f"| {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()

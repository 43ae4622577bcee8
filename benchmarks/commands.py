"""Each command's CPU seconds for each kind, on a small and a large input, with default options.

    python benchmarks/commands.py DATA_FOLDER [KIND...]

The folder holds mnist.npz, and har_raw.npz in itself or in a subfolder.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.datasets import load_iris

COMMANDS = [
    "train KIND DATA -o model",
    "predict model DATA",
    "eval model DATA",
    "rtl model -o core",
    "report model --data DATA -o page.html",
    "sim model DATA",
]
BUILD = "bitstream model --board icebreaker -o chip"
"""Only a forest is sure to fit a board that it was not trained for."""
LARGE = {
    "aln": "mnist",
    "mlp": "mnist",
    "kohonen": "mnist",
    "picture": "mnist",
    "signal": "har_raw",
}
SMALL_ROWS = 150


def inputs(kind: str, source: Path, folder: Path) -> list[Path]:
    """The small and the large."""
    if kind == "hopfield":
        paths = [folder / "5 patterns of 32.npy", folder / "80 patterns of 128.npy"]
        for path, shape in zip(paths, [(5, 32), (80, 128)], strict=True):
            np.save(path, np.random.default_rng(0).integers(2, size=shape))
        return paths
    large = next(source.rglob(f"{LARGE[kind]}.npz"))
    if kind not in ("picture", "signal"):
        load_iris(as_frame=True).frame.to_csv(small := folder / "iris.csv", index=False)
        return [small, large]
    x, y = (np.load(large)[name] for name in ("x_train", "y_train"))
    rows = np.random.default_rng(0).permutation(len(y))[:SMALL_ROWS]
    np.savez(small := folder / f"{SMALL_ROWS} of {large.name}", x=x[rows], y=y[rows])
    return [small, large]


def usage(command: str, kind: str, data: Path, folder: Path) -> tuple[float, int]:
    """CPU seconds and peak megabytes, with those of its tools."""
    words = [{"KIND": kind, "DATA": str(data)}.get(word, word) for word in command.split()]
    program = [sys.executable, "-m", "gatewood", *words]
    with (folder / "said").open("w") as said:
        process = subprocess.Popen(program, cwd=folder, stdout=subprocess.DEVNULL, stderr=said)
        _, process.returncode, used = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit((folder / "said").read_text())
    return used.ru_utime + used.ru_stime, used.ru_maxrss // 1024


def main(source: Path, kinds: list[str]) -> None:
    names = " | ".join(f"`{command.split()[0]}`" for command in [*COMMANDS, BUILD])
    print(f"| Kind | Data | {names} | Peak MB in training |")
    for kind in kinds:
        with TemporaryDirectory() as name:
            for data in inputs(kind, source, folder := Path(name)):
                commands = COMMANDS + [BUILD] * (kind == "aln")
                used = [usage(command, kind, data, folder) for command in commands]
                cells = [f"{seconds:.1f}" for seconds, _ in used] + [""] * (kind != "aln")
                print(
                    f"| `{kind}` | {data.stem} | {' | '.join(cells)} | {used[0][1]:,} |", flush=True
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:] or [*LARGE, "hopfield"])

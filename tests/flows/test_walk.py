"""The walk of docs/sensors.md: from a simulated accelerometer to a bitstream's class pins."""

import json
import re
from pathlib import Path

import numpy as np

MANUAL = Path(__file__).parents[2] / "docs/sensors.md"
SAMPLES = 128
QUICKER = {
    "record": "--simulate {label}.csv --baud 3000000 --sim icarus",
    "deploy": "--window 8 --hop 8 --luts 500 --no-verify",
    "sim": "",
    "flash": "--dry-run",
}


def test_recordings_become_a_bitstream_that_shows_their_classes(
    run, tmp_path, monkeypatch, debian_program
):
    debian_program("icebox_vlog")
    monkeypatch.chdir(tmp_path)
    rng, played = np.random.default_rng(0), {}
    for label, swing in ("walk", 40), ("run", 1500):
        played[label] = rng.normal([0, 0, 256], swing, (SAMPLES, 3)).clip(-4096, 4095).round()
        np.savetxt(f"{label}.csv", played[label], "%d", ",", header="x,y,z", comments="")
    said = {}
    for command, rest in re.findall(r"^gatewood (\w+) (.*)", MANUAL.read_text(), re.M)[:5]:
        label = "walk" if "walk" in rest else "run"
        said[command] = run(f"{command} {rest} {QUICKER[command].format(label=label)}").err

    for label, counts in played.items():
        take = np.loadtxt(f"takes/{label}1.csv", delimiter=",", skiprows=1, usecols=range(4))
        assert np.array_equal(take, np.column_stack([np.arange(SAMPLES) / 100, counts]))
    assert json.loads(Path("build/steps/report.json").read_text())["sensor"]["name"] == "adxl345"
    shown = said["sim"].partition("The bitstream shows the golden model's classes")[2]
    assert set(re.findall(r"'(\w+)'", shown)) == {"run", "walk"}

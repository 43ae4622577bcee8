"""The VHDL of every kind of core, under the bench that checks its Verilog."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from random_memories import random_memory, surest_memory
from random_models import random_forest
from random_networks import random_map, random_network
from random_pictures import random_forest as sliding_forest
from random_signals import random_signal_model

from gatewood.cli import main
from gatewood.flows import simulate as flow
from gatewood.flows.errors import ToolError
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.models.encoding import words
from gatewood.models.encoding.targets import Quantity
from gatewood.models.errors import InputError
from gatewood.models.modelfile import save_model
from gatewood.rtl.convert import write_vhdl
from gatewood.rtl.core import GENERATORS, CoreOptions, plan_core
from gatewood.rtl.export import TOP
from gatewood.rtl.hopfield.flip import plan_flip


def memory(engine, form="matrix", synchronous=False):
    model = random_memory(2, 10, form, synchronous=synchronous, max_steps=2)
    return plan_core(model, CoreOptions(engine=engine))


FOREST = random_forest(3)
SIGNAL = {"words": ("uint32", "int32", "uint1"), "window": 6, "bits": 12, "filters": 8, "trees": 6}
CORES = {
    "forest": plan_core(FOREST),
    "forest of two classes": plan_core(random_forest(4, 2), CoreOptions(optimize="latency")),
    "forest for a quantity": plan_core(
        replace(random_forest(5, 1), biases=(64,), target=Quantity(8, 0.0, 1.0))
    ),
    "parallel": memory("parallel"),
    "parallel, synchronous": memory("parallel", synchronous=True),
    "parallel, surest first": plan_core(surest_memory(2, 7), CoreOptions(engine="parallel")),
    "flip": memory("flip"),
    "flip, surest first, in turns": plan_flip(surest_memory(2, levels=16, max_steps=1), turns=2),
    "flip, synchronous, in turns": plan_flip(memory("flip", synchronous=True).model, turns=3),
    "overlap, dense": memory("overlap", "dense"),
    "overlap, synchronous": memory("overlap", "hebb", synchronous=True),
    "network": plan_core(random_network(0, hidden=(6, 9, 3))),
    "network with ramps, for a quantity": plan_core(random_network(1, classes=0, ramps=7)),
    "map": plan_core(random_map(0)),
    "map with classes": plan_core(random_map(1, classes=3)),
    "picture": plan_core(sliding_forest(1, 9, 11, colour=True, block=2, window=2, tones=True)),
    "signal, stored": plan_core(random_signal_model(1, **SIGNAL, classes=0)),
    "signal, logic": plan_core(random_signal_model(1, **SIGNAL, engine="logic")),
}


@pytest.fixture
def ghdl(debian_program, monkeypatch):
    monkeypatch.setattr(flow, "RANDOM_WORDS", 8)
    monkeypatch.setattr(flow, "CORE_CLOCKS", 64)
    return debian_program("ghdl")


def rows(model, count=24):
    return words.random_words(count, model.input_bits, np.random.default_rng(0))


def test_no_kind_is_left_out():
    assert {core.model.kind for core in CORES.values()} == set(GENERATORS)


@pytest.mark.parametrize("core", CORES.values(), ids=CORES)
def test_it_is_right_and_can_be_synthesised(core, ghdl, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(flow, "plan_core", lambda model, options: core)
    model, source = core.model, write_vhdl(core, TOP, tmp_path)
    assert capfd.readouterr().err == "", "MyHDL warned"
    assert len(np.unique(model.evaluate(rows(model)), axis=0)) > 1
    simulate(model, rows(model), simulator="ghdl", sources=[source])
    synthesis = [ghdl, "--synth", "--std=08", "--out=none", source.name, "-e", TOP]
    subprocess.run(synthesis, cwd=tmp_path, check=True)


def test_the_command_simulates_vhdl_and_sees_one_flipped_gate(ghdl, tmp_path, monkeypatch, capsys):
    save_model(FOREST, tmp_path / "model")
    codes = words.to_fields(rows(FOREST, 300), FOREST.encoder.widths)
    header = ",".join(FOREST.encoder.columns)
    np.savetxt(tmp_path / "rows.csv", codes, "%d", ",", header=header, comments="")
    command = ["sim", str(tmp_path / "model"), str(tmp_path / "rows.csv"), "--sim", "ghdl"]
    assert main(command) == 0
    assert "matches the golden model under ghdl (rows: 300," in capsys.readouterr().err

    def write_flawed(design, name, folder):
        source = write_vhdl(design, name, folder)
        driver = r"(literal0_out <=) (.*);"
        text, flips = re.subn(driver, r"\1 \2 xor (y - y + 1);", source.read_text())
        assert flips == 1
        source.write_text(text)
        return source

    monkeypatch.setattr(flow, "write_vhdl", write_flawed)
    assert main([*command, "--waves", str(tmp_path / "wave.vcd")]) == 1
    assert (
        "fails under ghdl: in the test `corners`, wrong answer to word" in capsys.readouterr().err
    )
    assert "s_axis_tdata" in (tmp_path / "wave.vcd").read_text()


def test_an_undefined_answer_is_named(ghdl, tmp_path):
    source = write_vhdl(plan_core(FOREST), TOP, tmp_path)
    source.write_text(re.sub(r"m_axis_tdata <= .*", "", source.read_text()))
    with pytest.raises(MismatchError, match="m_axis_tdata is undefined: UUUUUUUU"):
        simulate(FOREST, rows(FOREST), simulator="ghdl", sources=[source])


def test_a_whole_chip_is_not_vhdl():
    with pytest.raises(InputError, match="only the core"):
        simulate(FOREST, rows(FOREST), simulator="ghdl", level="board")


def test_a_missing_ghdl_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ToolError, match="apt install ghdl"):
        simulate(FOREST, rows(FOREST), simulator="ghdl")

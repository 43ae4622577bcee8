import re
import tempfile

import numpy as np
import plain_core
import pytest
from plain_core import Plain
from random_models import random_forest

from gatewood.cli import main
from gatewood.flows import simulate as flow
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.models.encoding import words
from gatewood.models.errors import InputError
from gatewood.models.modelfile import save_model
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import plan_core

FOREST = random_forest(3)
ROWS = words.random_words(300, FOREST.input_bits, np.random.default_rng(0))


@pytest.fixture(autouse=True)
def plain(monkeypatch):
    plain_core.register(monkeypatch)


@pytest.fixture
def command(tmp_path):
    save_model(FOREST, tmp_path / "a model")
    codes = words.to_fields(ROWS, FOREST.encoder.widths)
    header = ",".join(FOREST.encoder.columns)
    np.savetxt(tmp_path / "rows.csv", codes, "%d", ",", header=header, comments="")
    return ["sim", str(tmp_path / "a model"), str(tmp_path / "rows.csv")]


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_a_forest_passes_in_a_folder_with_a_space(simulator, tmp_path, monkeypatch):
    (tmp_path / "a b").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a b"))
    summary = simulate(FOREST, ROWS, simulator=simulator)
    assert summary["words"]["rows"] == len(ROWS)
    assert {"ties", "each side of a threshold", "random words"} < set(summary["words"])
    assert (summary["latency"], summary["interval"]) == (plan_core(FOREST).latency, 1)
    assert not list((tmp_path / "a b").iterdir())


@pytest.mark.parametrize("delay", [3, 100])
def test_a_core_of_many_beats_passes_with_its_exact_timing(delay):
    model = Plain(20, 35, beat_in=8, beat_out=16, delay=delay)
    summary, core = simulate(model, model.inputs(20)), plan_core(model)
    assert (summary["latency"], summary["interval"]) == (core.latency, core.interval)


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_one_flipped_gate_fails(simulator, command, tmp_path, monkeypatch, capsys):
    def write_flawed(design, name, folder):
        source = write_verilog(design, name, folder)
        # Each gate of a layer drives one bit of this vector.
        driver = r"(?m)^((?:assign| +) \w+_gate_layer0\w+_outputs =) (.*);"
        text, flips = re.subn(driver, r"\1 (\2) ^ 1;", source.read_text())
        assert flips == 1
        source.write_text(text)
        return source

    monkeypatch.setattr(flow, "write_verilog", write_flawed)
    waves = tmp_path / "new folder" / "wave.vcd"
    extra = ["--waves", str(waves)] if simulator == "icarus" else []
    assert main([*command, "--sim", simulator, *extra]) == 1

    message = capsys.readouterr().err
    row = int(re.search(r"wrong answer to row (\d+)", message)[1]) - 1
    golden, circuit = re.findall(r"(?:golden model|circuit) +0x\w+ \((\d+)\)", message)
    assert f"0x{ROWS[row][::-1].tobytes().hex()}" in message
    assert golden == FOREST.lines(FOREST.evaluate(ROWS))[row] != circuit
    assert (str(waves) if extra else "--waves") in message
    assert not extra or "s_axis_tdata" in waves.read_text()


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ("latency", "latency is stated as 3 clocks, but one took 4"),
        ("interval", "interval is stated as 6 clocks, but one took 7"),
        ("restless", "m_axis changed while it was stalled"),
        ("deaf", "had no word|wrong answer to word"),
        ("padding", "wrong answer to row"),
        ("stuck", "stopped answering"),
    ],
)
def test_each_rule_can_fail(flaw, message):
    model = Plain(beat_in=8, beat_out=8, flaw=flaw)
    with pytest.raises(MismatchError, match=message):
        simulate(model, model.inputs(20))


def test_the_command_passes_and_says_what_it_sent(command, capsys):
    assert main([*command, "--rows", "7"]) == 0
    assert "matches the golden model under icarus (rows: 7," in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--level", "board"], "--board"),
        (["--level", "bitstream", "--board", "ulx3s-85f"], "--level netlist"),
        (["--level", "board", "--board", "icebreaker", "--baud", "2200000"], "cannot make 2200000"),
        (["--level", "netlist", "--build", "nowhere"], "report.json"),
        (["--waves", "."], "is a folder"),
    ],
)
def test_bad_choices_are_explained(command, arguments, message, capsys):
    assert main([*command, "--sim", "icarus", *arguments]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("choice", [{"level": "chip"}, {"simulator": "spice"}])
def test_unknown_names_are_refused(choice):
    with pytest.raises(InputError, match="there is no"):
        simulate(FOREST, ROWS, **choice)


def test_an_undefined_answer_is_named(tmp_path):
    source = write_verilog(plan_core(Plain()), "gatewood_core", tmp_path)
    source.write_text(re.sub(r"(assign m_axis_tdata =).*", r"\1 16'bx;", source.read_text()))
    with pytest.raises(MismatchError, match="m_axis_tdata is undefined"):
        simulate(Plain(), Plain().inputs(3), sources=[source])

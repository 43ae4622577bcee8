import re
import tempfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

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
from gatewood.models.faults.checks import directed_checks
from gatewood.models.modelfile import save_model
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import plan_core
from gatewood.rtl.export import write_rtl

FOREST = random_forest(3)
ROWS = words.random_words(300, FOREST.input_bits, np.random.default_rng(1))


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
    assert list(summary["words"]) == ["rows", "directed words", "corner cases", "random words"]
    assert summary["coverage"]["caught"] == summary["coverage"]["visible"] > 0
    assert (summary["latency"], summary["interval"]) == (plan_core(FOREST).latency, 1)
    assert not list((tmp_path / "a b").iterdir())


@pytest.mark.parametrize("delay", [3, 100])
def test_a_core_of_many_beats_passes_with_its_exact_timing(delay):
    model = Plain(20, 35, beat_in=8, beat_out=16, delay=delay)
    summary, core = simulate(model, model.inputs(20)), plan_core(model)
    assert (summary["latency"], summary["interval"]) == (core.latency, core.interval)


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_a_wrong_answer_is_spelled_out(simulator, command, tmp_path, monkeypatch, capsys):
    row = 17
    word = words.to_ints(ROWS)[row]

    def write_flawed(design, name, folder):
        """One row reaches the core as another."""
        source = write_verilog(design, "sound", folder)
        ports = "clk rst s_axis_tvalid s_axis_tready m_axis_tdata m_axis_tvalid m_axis_tready"
        wiring = "".join(f".{port}({port}), " for port in ports.split())
        wrapper = f"""
            module {name} (
                input clk, rst, s_axis_tvalid, m_axis_tready, input [23:0] s_axis_tdata,
                output s_axis_tready, m_axis_tvalid, output [7:0] m_axis_tdata);
            sound core ({wiring} .s_axis_tdata(s_axis_tdata == {word} ? {other} : s_axis_tdata));
            endmodule
        """
        source.write_text(source.read_text() + wrapper)
        return source

    answers = FOREST.lines(FOREST.evaluate(ROWS))
    unlike = next(index for index, answer in enumerate(answers) if answer != answers[row])
    other = words.to_ints(ROWS)[unlike]
    monkeypatch.setattr(flow, "write_verilog", write_flawed)
    waves = tmp_path / "new folder" / "wave.vcd"
    extra = ["--waves", str(waves)] if simulator == "icarus" else []
    assert main([*command, "--sim", simulator, *extra]) == 1

    message = capsys.readouterr().err
    assert f"in the test `rows`, wrong answer to row {row + 1}\n" in message
    spelled = re.findall(r"(?:golden model|circuit) +0x\w+ \((\d+)\)", message)
    assert f"0x{word:06x}" in message
    assert spelled == [answers[row], answers[unlike]]
    assert (str(waves) if extra else "--waves") in message
    assert not extra or "s_axis_tdata" in waves.read_text()


@pytest.mark.parametrize(
    ("kind", "level"),
    [("table entry", "core"), ("threshold", "core"), ("vote", "core"), ("set member", "bitstream")],
)
def test_a_fault_that_the_rows_miss_fails_a_real_circuit(kind, level, monkeypatch, debian_program):
    if level == "bitstream":
        debian_program("icebox_vlog")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    checks = directed_checks(FOREST)
    faults = checks.faults
    by_rows, by_best = (
        faults.caught(words.to_fields(sent, faults.widths))
        for sent in (ROWS[:40], checks.words[:40])
    )
    missed = [faults.listed[index] for index in np.flatnonzero(by_best & ~by_rows)]
    fault = next(fault for fault in missed if fault.kind == kind)
    assert import_module("faults").fails_with(FOREST, fault, checks, level, simulator="icarus")


def test_coverage_counts_only_the_words_that_were_sent():
    checks = directed_checks(FOREST)
    summary = simulate(FOREST, ROWS, rows=1, clocks=8, checks=replace(checks, corners=ROWS[:0]))
    assert summary["words"] == {"rows": 1, "directed words": 8, "random words": 1}
    least, most = (checks.coverage(sent).caught for sent in (checks.words[:8], checks.words[:12]))
    assert least <= summary["coverage"]["caught"] < most < summary["coverage"]["visible"]


def test_a_slow_core_gets_as_many_directed_words_as_rows(monkeypatch, caplog):
    monkeypatch.setattr(flow, "CORE_CLOCKS", 10)
    checks = directed_checks(FOREST)
    with caplog.at_level("INFO", "gatewood"):
        assert simulate(FOREST, ROWS[:25], checks=checks)["words"]["directed words"] == 25
    advised = int(re.search(r"--clocks (\d+) sends all", caplog.text)[1])
    summary = simulate(FOREST, ROWS[:1], checks=checks, clocks=advised)
    assert summary["words"]["directed words"] == len(checks.directed) > 25


def test_an_estimator_serves_as_its_model(tmp_path):
    estimator = SimpleNamespace(model_=FOREST)
    assert write_rtl(estimator, tmp_path) == write_rtl(FOREST, tmp_path)
    assert simulate(estimator, ROWS[:2], clocks=8)["words"]["rows"] == 2


def test_the_waveform_never_replaces_a_source(tmp_path):
    (tmp_path / "core.v").write_text("mine")
    with pytest.raises(InputError, match="is an input"):
        simulate(FOREST, ROWS, sources=[tmp_path / "core.v"], waves=tmp_path / "core.v")


def test_the_users_own_cocotb_settings_do_not_weaken_the_check(monkeypatch):
    settings = {"COCOTB_TEST_FILTER": "nothing", "GATEWOOD_LATENCY": "99", "PYTHONOPTIMIZE": "1"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    model = Plain(flaw="latency")
    with pytest.raises(MismatchError, match="latency is stated"):
        simulate(model, model.inputs(2))


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ("latency", "latency is stated as 3 clocks, but one took 4"),
        ("interval", "interval is stated as 6 clocks, but one took 7"),
        ("restless", "`stalls`, m_axis changed while it was stalled"),
        ("deaf", "`reset`, .*(had no word|wrong answer)"),
        ("padding", "wrong answer to word 1 of the corner cases"),
        ("stuck", "stopped answering"),
    ],
)
def test_each_rule_can_fail(flaw, message):
    model = Plain(beat_in=8, beat_out=8, flaw=flaw)
    with pytest.raises(MismatchError, match=message):
        simulate(model, model.inputs(20))


def test_the_command_passes_and_says_what_it_sent(command, capsys):
    assert main([*command, "--rows", "7"]) == 0
    said = capsys.readouterr().err
    assert "matches the golden model under icarus (rows: 7," in said
    assert re.search(r"single faults \(\d\d\.?\d?%\)\. That is 100% of the", said)
    assert "--clocks" not in said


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

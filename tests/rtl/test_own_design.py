"""Cores in the designs of their users: names, FuseSoC, and the worked example."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from random_memories import random_memory
from random_models import random_forest

from gatewood.cli import main
from gatewood.models.encoding import words
from gatewood.models.errors import InputError
from gatewood.models.modelfile import save_model
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.export import write_rtl

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_design"
PAGE = Path(__file__).parents[2] / "docs" / "own-design.md"
FOREST = random_forest(3)

# Each core is offered one word for ever, and its first answer is printed.
VERILOG_DESIGN = """
module several;
    reg clk = 0, rst = 1;
    initial begin repeat (400) #5 clk = !clk; end
    initial #20 rst = 0;
    {}
endmodule
"""
VERILOG_CORE = """
    wire [{output_bits} - 1:0] {top}_answer;
    wire {top}_valid;
    {top} {top}_core (
        .clk(clk), .rst(rst), .s_axis_tdata({input_bits}'h{word:x}), .s_axis_tvalid(1'b1),
        .s_axis_tready(), .m_axis_tdata({top}_answer), .m_axis_tvalid({top}_valid),
        .m_axis_tready(1'b0));
    initial begin wait ({top}_valid) #1 $display("{top} answers %0d.", {top}_answer); end
"""
VHDL_DESIGN = """
library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;
entity several is end;
architecture bench of several is
    signal clk: std_logic := '0';
    signal rst: std_logic := '1';
begin
    clk <= not clk after 5 ns when now < 2 us;
    rst <= '0' after 20 ns;
    {}
end;
"""
VHDL_CORE = """
    {top}_block: block
        signal answer: std_logic_vector({output_bits} - 1 downto 0);
        signal valid: std_logic;
    begin
        core: entity work.{top} port map (
            clk => clk, rst => rst, s_axis_tdata => {input_bits}x"{word:x}", s_axis_tvalid => '1',
            s_axis_tready => open, m_axis_tdata => answer, m_axis_tvalid => valid,
            m_axis_tready => '0');
        process begin
            wait until valid = '1' and rising_edge(clk);
            report "{top} answers " & to_string(to_integer(unsigned(answer))) & ".";
            wait;
        end process;
    end block;
"""
DESIGN_CORE = """\
CAPI=2:
name: ::several:0
filesets:
  bench: {{files: [{}], file_type: {}, depend: {}}}
targets:
  default: {{filesets: [bench], toplevel: several}}
"""
DESIGNS = {
    "verilog": ("icarus", "verilogSource", VERILOG_DESIGN, VERILOG_CORE),
    "vhdl": ("ghdl", "vhdlSource-2008", VHDL_DESIGN, VHDL_CORE),
}


def run(*command, folder):
    # cocotb's runner would see this, and give the exit status that the user's script has to give.
    variables = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    return subprocess.run(
        [sys.executable, *command],
        cwd=folder,
        env=variables,
        capture_output=True,
        text=True,
        timeout=600,
    )


@pytest.mark.parametrize("lang", DESIGNS)
def test_fusesoc_builds_a_design_of_three_cores(
    lang, tmp_path, monkeypatch, icarus_on_path, debian_program
):
    tool, file_type, design, instance = DESIGNS[lang]
    if tool == "ghdl":
        debian_program(tool)
    for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    # YAML would read the first name, unquoted, as a truth value.
    models = {"no": FOREST, "Second_2": random_forest(4, classes=9), "memory": random_memory(0)}
    instances, expected = "", []
    for name, model in models.items():
        options = CoreOptions(engine="parallel" if name == "memory" else None)
        manifest = write_rtl(model, tmp_path / name, options, lang=lang, name=name)
        word = words.random_words(1, model.input_bits, np.random.default_rng(2))
        instances += instance.format(word=words.to_ints(word)[0], **manifest)
        expected.append(f"{name} answers {words.to_ints(model.evaluate(word))[0]}.")

    source = "several" + Path(manifest["sources"][0]).suffix
    (tmp_path / source).write_text(design.format(instances))
    needs = json.dumps([f"::{name}" for name in models])
    (tmp_path / "several.core").write_text(DESIGN_CORE.format(source, file_type, needs))
    fusesoc = ["-m", "fusesoc.main", "--cores-root", ".", "run", "--tool", tool]
    result = run(*fusesoc, "::several", folder=tmp_path)
    output = result.stdout + result.stderr
    assert result.returncode == 0, output
    assert [answer for answer in expected if answer not in output] == []
    alone = run(*fusesoc, "--build", "::no", folder=tmp_path)
    assert alone.returncode == 0, alone.stdout + alone.stderr


@pytest.mark.parametrize(
    ("arguments", "top", "source"),
    [
        ([], "gatewood_core", "gatewood_core.v"),
        (["--lang", "vhdl", "--name", "Gate_2"], "Gate_2", "Gate_2.vhd"),
    ],
)
def test_the_files_follow_the_name(arguments, top, source, tmp_path):
    save_model(FOREST, tmp_path / "model")
    assert main(["rtl", str(tmp_path / "model"), "-o", str(tmp_path / "core"), *arguments]) == 0
    written = {path.name for path in (tmp_path / "core").iterdir()}
    header = f"{top}.h".replace("gatewood_core", "gatewood")
    assert written == {source, header, f"{top}.core", "manifest.json", ".gatewood.json"}
    manifest = json.loads((tmp_path / "core/manifest.json").read_text())
    assert (manifest["top"], manifest["sources"]) == (top, [source])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["", "2fast", "_a", "a_", "a__b", "a-b", "a b", "../a", "a\n", "é", "a" * 101], "letters"),
        (["module", "logic", "class"], "keyword of Verilog"),
        (["entity", "Signal", "ELSIF"], "keyword of VHDL"),
        (["TOP"], "Verilator"),
        (["clk", "work", "resize", "STD_LOGIC"], "inside the core"),
    ],
)
def test_a_bad_name_is_refused_before_anything_is_written(names, message, tmp_path):
    for name in names:
        with pytest.raises(InputError, match=message):
            write_rtl(FOREST, tmp_path / "core", name=name)
    assert not list(tmp_path.iterdir())


def test_an_unknown_language_is_refused(tmp_path):
    with pytest.raises(InputError, match="choose verilog or vhdl"):
        write_rtl(FOREST, tmp_path, lang="chisel")


@pytest.mark.parametrize("miswired", [False, True])
def test_the_example_passes_only_if_it_is_wired_right(miswired, tmp_path, icarus_on_path):
    example = shutil.copytree(EXAMPLE, tmp_path / "example")
    if miswired:
        glue = example / "wire_up.py"
        glue.write_text(glue.read_text().replace("mm / 10", "(mm + 1) / 10"))
    result = run(example / "run.py", "build", folder=tmp_path)
    verdict = "PASS=0 FAIL=1" if miswired else "PASS=1 FAIL=0"
    assert verdict in result.stdout, result.stdout + result.stderr
    assert result.returncode == miswired


def documented(language):
    """The first block of code in this language under the page's heading on Gatewood's tests."""
    section = PAGE.read_text().partition("## Gatewood's tests on your design")[2]
    return re.search(rf"```{language}\n(.*?)```", section, re.S)[1]


def outcomes(results):
    """Each of cocotb's tests, and the tag of its failure if it had one."""
    return {
        case.get("name"): "".join(item.tag for item in case if item.tag in ("failure", "skipped"))
        for case in ElementTree.parse(results).iter("testcase")
    }


# It delays each answer by a clock.
WRAPPER = """
module wrapper (
    input clk, rst, s_axis_tvalid, m_axis_tready, input [23:0] s_axis_tdata,
    output s_axis_tready, output reg m_axis_tvalid, output reg [7:0] m_axis_tdata);
    wire [7:0] answer;
    wire valid;
    wire ready = m_axis_tready || !m_axis_tvalid;
    gatewood_core core (
        .clk(clk), .rst(rst), .s_axis_tdata(s_axis_tdata), .s_axis_tvalid(s_axis_tvalid),
        .s_axis_tready(s_axis_tready), .m_axis_tdata(answer), .m_axis_tvalid(valid),
        .m_axis_tready(ready));
    always @(posedge clk) begin
        if (ready) {m_axis_tvalid, m_axis_tdata} <= {valid, answer};
        if (rst) m_axis_tvalid <= 0;
    end
endmodule
"""
PASSED = {"corners": "", "rows": "", "stalls": "", "reset": ""}
USUAL = PASSED | {"thresholds": "skipped", "reload": "skipped"}


@pytest.fixture
def wrapped(tmp_path, icarus_on_path, monkeypatch):
    """A user's folder, which holds no model."""
    rows = words.random_words(50, FOREST.input_bits, np.random.default_rng(0))
    manifest = write_rtl(FOREST, tmp_path / "core", vectors=rows, checks=True)
    monkeypatch.setenv("GATEWOOD_LATENCY", str(manifest["latency"] + 1))
    (tmp_path / "wrapper.v").write_text(WRAPPER)
    (tmp_path / "check.py").write_text(documented("python"))
    (tmp_path / "Makefile").write_text(documented("make"))
    return tmp_path


@pytest.mark.parametrize(
    ("right", "wrong", "failing"),
    [
        ("", "", []),
        ("{valid, answer}", "{valid, answer | 8'd1}", PASSED),
        ("ready = m_axis_tready || !m_axis_tvalid", "ready = 1", ["stalls"]),
        (".rst(rst)", ".rst(rst && $time < 100)", ["reset"]),
    ],
    ids=["sound", "wrong answers", "deaf to stalls", "deaf to reset"],
)
def test_cocotbs_runner_fails_just_the_tests_that_a_wrapper_breaks(wrapped, right, wrong, failing):
    (wrapped / "wrapper.v").write_text(WRAPPER.replace(right, wrong))
    result = run("check.py", folder=wrapped)
    expected = USUAL | dict.fromkeys(failing, "failure")
    assert outcomes(wrapped / "sim_build/results.xml") == expected, result.stdout
    assert bool(result.returncode) == bool(failing)


def test_cocotbs_makefile_passes_a_core_until_it_is_edited(wrapped, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    write_rtl(FOREST, wrapped / "core", checks=True)
    assert not (wrapped / "core/inputs.hex").exists()
    assert subprocess.run(["make"], cwd=wrapped, capture_output=True).returncode == 0
    assert outcomes(wrapped / "results.xml") == USUAL | {"rows": "skipped"}

    source = wrapped / "core/gatewood_core.v"
    text = source.read_text().replace("assign m_axis_tdata =", "assign m_axis_tdata = 8'd1 ^")
    source.write_text(text)
    assert subprocess.run(["make"], cwd=wrapped, capture_output=True).returncode
    assert outcomes(wrapped / "results.xml")["corners"] == "failure"
    with pytest.raises(InputError, match="has been changed since"):
        write_rtl(FOREST, wrapped / "core")
    assert source.read_text() == text


def test_a_folder_without_checks_fails_with_the_remedy(wrapped):
    write_rtl(FOREST, wrapped / "core")
    result = run("check.py", folder=wrapped)
    assert result.returncode and "gatewood rtl --checks" in result.stdout

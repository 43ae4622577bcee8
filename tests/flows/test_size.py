import re

from random_models import random_forest

from gatewood.flows.size import count_luts, measure_clock, synthesis
from gatewood.flows.tools import run_yosys
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core


def test_count_is_that_of_the_whole_synthesis_command(tmp_path):
    core = plan_core(random_forest(1, trees=30))
    write_verilog(core, "core", tmp_path)
    run_yosys(["read_verilog core.v", synthesis(core), "write_verilog gates.v"], tmp_path)
    cells = re.findall(r"^\s*(LUT4|CCU2C) #", (tmp_path / "gates.v").read_text(), re.MULTILINE)
    assert cells.count("CCU2C") > 0
    assert count_luts(core) == cells.count("LUT4") + 2 * cells.count("CCU2C")


def test_clock_counts_the_paths_from_the_ports():
    """A core built for latency has all its logic between its input port and one register."""
    deep, shallow = (
        measure_clock(plan_core(random_forest(1), CoreOptions(optimize=goal)))
        for goal in ("latency", "clock")
    )
    assert 20 < deep < shallow / 1.5

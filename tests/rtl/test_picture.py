"""The core of a sliding forest against its golden model."""


import numpy as np
import pytest
from linting import lint
from random_pictures import random_forest, random_pictures

from gatewood.flows import simulate as flow
from gatewood.flows.simulate import simulate
from gatewood.models.faults import search
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.export import TOP

SMALL = {"height": 8, "width": 8, "window": 3, "trees": 12}
CASES = {
    "grey": SMALL | {"edges": False, "classes": 2, "lanes": 1, "vote_bits": 2},
    "edges": SMALL | {"width": 9, "lanes": 5},
    "everything": {
        "height": 9,
        "width": 11,
        "window": 2,
        "colour": True,
        "block": 2,
        "tones": True,
    },
    "large blocks": {"height": 12, "width": 8, "window": 1, "block": 4, "lanes": 3, "trees": 8},
    "one cell": SMALL | {"window": 1, "edges": False, "trees": 6, "lanes": 9},
    "red alone": SMALL | {"colour": True, "planes": [("red", 9)], "classes": 100, "vote_bits": 3},
    "down alone": SMALL | {"window": 1, "planes": [("down", 99)], "tones": True},
}
MODES = ["clock", "latency"]


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(flow, "CORE_CLOCKS", 2000)
    monkeypatch.setattr(search, "SEARCH_WORK", 3e8)


@pytest.mark.parametrize("optimize", MODES)
@pytest.mark.parametrize("case", CASES)
def test_the_core_matches_in_exactly_its_stated_clocks(capfd, tmp_path, case, optimize):
    model, options = random_forest(1, **CASES[case]), CoreOptions(optimize=optimize)
    pictures, core = random_pictures(model, 12), plan_core(model, options)
    assert len(np.unique(model.evaluate(pictures))) > 1
    source = write_verilog(core, TOP, tmp_path)
    assert capfd.readouterr().err == "", "MyHDL warned"
    summary = simulate(model, pictures, options=options, sources=[source])
    assert (summary["latency"], summary["interval"]) == (core.latency, core.interval)
    assert lint(source) == ""

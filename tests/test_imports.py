"""Imports run one way between the layers, and `--help` loads nothing heavy."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["models", "boards", "rtl", "cocotb_tests", "flows", "gatewood"]


def layers_imported(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "a relative import hides its layer"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, part, *_ = f"{prefix}{alias.name}.".split(".")
                if package == "gatewood":
                    yield part if part in LAYERS else "gatewood"


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    allowed = set(LAYERS[: LAYERS.index(layer) + 1])
    for file in (ROOT / layer).rglob("*.py"):
        assert set(layers_imported(file.read_text())) <= allowed, file


def test_the_check_sees_each_form_of_import():
    source = "import gatewood.rtl.core\ndef f():\n from gatewood import flows, load_model"
    assert set(layers_imported(source)) == {"rtl", "flows", "gatewood"}


def test_help_loads_no_heavy_library():
    script = "import sys, gatewood.cli as c; c.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "numba", "myhdl", "sklearn", "cocotb"} & set(loaded)

"""The names of columns, categories and classes stay data, whatever they hold."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from random_models import random_forest
from random_networks import random_network

from gatewood.boards.board import load_board
from gatewood.flows import tools
from gatewood.flows.bitstream import build_bitstream
from gatewood.flows.simulate import simulate
from gatewood.models.encoding import words
from gatewood.models.encoding.fields import CategoryField
from gatewood.models.encoding.targets import Classes
from gatewood.models.modelfile import fingerprint
from gatewood.models.ownership import CHECKSUMS
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.export import write_rtl

MARK = "Zq9"
NAMES = tuple(
    f"{MARK}{text}"
    for text in [
        "*/ endmodule /* `include \\",
        "\nend architecture; -- \r",
        '"\ntargets: {name} !!str #',
        "'; $(echo a) `echo b` ${c} %s",
        "; exec -- echo [d]\t",
        "../温度 é \u2028</script>",
    ]
)
MODELS = [random_forest(1, classes=6, trees=4), random_network(0, fields=6, classes=6)]


def renamed(model):
    """The same circuit. Its first column becomes one of categories."""
    fields = [
        replace(field, column=name) for field, name in zip(model.encoder.fields, NAMES, strict=True)
    ]
    fields[0] = CategoryField(NAMES[0], fields[0].width, NAMES, len(NAMES))
    encoder = replace(model.encoder, fields=tuple(fields), columns=NAMES, target=f"{MARK} */")
    return replace(model, encoder=encoder, target=Classes(NAMES))


@pytest.mark.parametrize("lang", ["verilog", "vhdl"])
@pytest.mark.parametrize("plain", MODELS, ids=lambda model: model.kind)
def test_names_change_nothing_but_the_manifest_and_the_c_header(plain, lang, tmp_path):
    def files(model):
        folder = tmp_path / fingerprint(model)
        write_rtl(model, folder, lang=lang)
        return {
            path.name: path.read_text("ascii").replace(fingerprint(model), "")
            for path in folder.iterdir()
            if path.name != CHECKSUMS
        }

    usual, odd = files(plain), files(renamed(plain))
    assert usual.keys() == odd.keys()
    assert {name for name in usual if usual[name] != odd[name]} == {"manifest.json", "gatewood.h"}
    manifest = json.loads(odd["manifest.json"])
    assert manifest["classes"] == manifest["fields"][0]["categories"] == list(NAMES)
    assert [field["column"] for field in manifest["fields"]] == list(NAMES)


def test_no_name_reaches_a_script_or_a_tool(tmp_path, monkeypatch):
    class Kept(tools.TemporaryDirectory):
        def cleanup(self):
            shutil.copytree(self.name, tmp_path, symlinks=True, dirs_exist_ok=True)
            super().cleanup()

    def spy(command, **options):
        calls.append(repr((command, options)))
        return start(command, **options)

    calls, start = [], tools.Popen
    monkeypatch.setattr(tools, "TemporaryDirectory", Kept)
    monkeypatch.setattr(tools, "Popen", spy)
    model = renamed(MODELS[0])
    simulate(model, words.random_words(4, model.input_bits, np.random.default_rng(0)))
    build_bitstream(model, CoreOptions(board=load_board("icestick")), tmp_path / "build")

    files = {path.name: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert {"Makefile", "synthesis.ys", "pins.pcf", "options.f"} < files.keys()
    marked = {name for name, content in files.items() if MARK.encode() in content}
    assert marked == {"gatewood.model", "gatewood.h", "manifest.json"}
    assert calls and not [call for call in calls if MARK in call]

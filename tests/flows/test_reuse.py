"""A new model in an earlier build, on both families."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from random_memories import random_cues, random_memory

from gatewood.boards.board import load_board
from gatewood.cli import main
from gatewood.flows.bitstream import build_bitstream
from gatewood.flows.build import reuse_tables
from gatewood.flows.build.folder import read_build
from gatewood.flows.errors import MismatchError
from gatewood.flows.simulate import simulate
from gatewood.models.errors import InputError
from gatewood.models.modelfile import save_model
from gatewood.rtl.core import CoreOptions

FIRST, SECOND = (random_memory(seed, 6, "hebb", 2 + seed, max_steps=1) for seed in range(2))


def build(board, folder, baud=None):
    options = CoreOptions(board=load_board(board), reloadable=True)
    build_bitstream(FIRST, options, folder, baud=baud, verify=False)
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build("icestick", tmp_path_factory.mktemp("built"), 3_000_000)


@pytest.fixture
def earlier(built, tmp_path):
    return shutil.copytree(built, tmp_path / "earlier")


def test_an_ice40_bitstream_gives_the_new_answers(earlier, tmp_path, debian_program):
    debian_program("icebox_vlog")
    before = contents(earlier)
    save_model(SECOND, tmp_path / "second.model")
    assert not main(["bitstream", str(tmp_path / "second.model"), "--reuse", str(earlier)])
    reused = read_build(earlier, SECOND)
    cues = SECOND.cue_words(random_cues(SECOND, 4))
    assert not np.array_equal(FIRST.evaluate(cues), SECOND.evaluate(cues))
    settings = {"options": reused.options, "baud": reused.baud, "simulator": "icarus", "clocks": 1}
    simulate(SECOND, cues, level="bitstream", build=earlier, rows=4, **settings)

    build_bitstream(FIRST, CoreOptions(), earlier, reuse=earlier, verify=False)
    for name in "gatewood.bin", "gatewood.json", "gatewood_top.v":
        assert contents(earlier)[name] == before[name]


def test_an_ecp5_bitstream_reads_back_with_the_new_model(tmp_path):
    earlier = build("ulx3s-25f", tmp_path / "earlier")
    report = build_bitstream(SECOND, CoreOptions(), tmp_path / "new", reuse=earlier)
    assert report["read_back"] > 1000
    assert report["reused"] == {"words": 64}
    assert report["bitstream_sha256"] != read_build(earlier, FIRST).report["bitstream_sha256"]


def test_a_wrong_filling_is_caught_and_leaves_the_build_whole(earlier, monkeypatch):
    before, right = contents(earlier), reuse_tables._content

    def wrong(table):
        bits = right(table).copy()
        bits[0] ^= "pattern" in table["name"]
        return bits

    monkeypatch.setattr(reuse_tables, "_content", wrong)
    with pytest.raises(MismatchError):
        build_bitstream(SECOND, CoreOptions(), earlier, reuse=earlier)
    assert contents(earlier) == before


def damage(folder):
    (folder / "reuse.zip").write_bytes((folder / "reuse.zip").read_bytes()[:-100])


def edit(**options):
    def change(folder):
        report = json.loads((folder / "report.json").read_text())
        report["options"] |= options
        (folder / "report.json").write_text(json.dumps(report))

    return change


@pytest.mark.parametrize(
    ("model", "options", "spoil", "reason"),
    [
        (random_memory(0, 6, "hebb", 40, max_steps=1), {}, None, "40 patterns, .* holds 16"),
        (replace(SECOND, max_steps=2), {}, None, "2 steps"),
        (SECOND, {"board": load_board("icebreaker")}, None, "not built with this --board"),
        (SECOND, {}, damage, "reuse.zip is damaged"),
        (SECOND, {}, edit(capacity=None), "build once with --reloadable"),
        (SECOND, {}, edit(mhz=24), "differs .* in more than its block RAM"),
    ],
)
def test_what_cannot_be_reused_is_refused(earlier, tmp_path, model, options, spoil, reason):
    if spoil:
        spoil(earlier)
    with pytest.raises(InputError, match=reason):
        build_bitstream(model, CoreOptions(**options), tmp_path / "new", reuse=earlier)
    assert not (tmp_path / "new").exists()

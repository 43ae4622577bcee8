"""No command writes over the user's files, and each can write over its own."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gatewood import GatewoodError, load_model, save_model, write_rtl
from gatewood.cli import main
from gatewood.kinds import Kind
from gatewood.models.files import staged_folder
from gatewood.models.ownership import CHECKSUMS

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "released" / "v1-aln.model"


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def run(line):
    return main(line.split())


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"size": range(40), "kind": ["small"] * 20 + ["large"] * 20})
    for name in "data.csv", "sweep.csv":
        table.to_csv(name, index=False)
    table.to_excel("book.xlsx", sheet_name="Tests", index=False)
    Path("soft.csv").symlink_to("data.csv")
    Path("hard.csv").hardlink_to("data.csv")
    shutil.copy(ROOT / "boards" / "icestick.toml", "mine.toml")
    shutil.copy(RELEASED, "my.model")
    Path("cues").mkdir()
    for name, bits in zip("ab", np.random.default_rng(0).random((2, 6, 6)) > 0.5, strict=True):
        Image.fromarray(bits * np.uint8(255)).save(f"cues/{name}.png")
    assert run("train hopfield cues -o cues.model --rule dense") == 0
    for name in "report.html", "hits.png", "top.v", "a.png", "failure.log", "pins.pcf":
        Path("own", name.split(".")[0]).mkdir(parents=True)
        Path("own", name.split(".")[0], name).write_text("mine")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("train aln data.csv -o soft.csv", "soft.csv"),
        ("train mlp soft.csv -o data.csv", "data.csv"),
        ("train kohonen data.csv -o hard.csv", "hard.csv"),
        ("train aln book.xlsx#Tests -o book.xlsx", "book.xlsx"),
        ("train aln data.csv --board mine.toml -o mine.toml", "mine.toml"),
        ("train hopfield cues --weights data.csv -o data.csv", "data.csv"),
        ("train hopfield cues -o cues/a.png", "cues/a.png"),
        ("train kohonen data.csv -o new.model --pictures own/hits", "own/hits/hits.png"),
        ("train aln data.csv -o data.csv/new.model", "data.csv/new.model"),
        ("predict cues.model cues --pictures cues", "cues/a.png"),
        ("predict cues.model cues --pictures cues/answers", "cues/answers"),
        ("run cues.model cues --pictures own/a --port absent", "own/a/a.png"),
        ("sweep sweep.csv -o .", "sweep.csv"),
        ("sweep data.csv -o .", "sweep.csv"),
        ("sim my.model data.csv --waves data.csv", "data.csv"),
        ("sim my.model data.csv --waves my.model", "my.model"),
        ("rtl my.model -o own/top --name top", "own/top/top.v"),
        ("report my.model -o my.model", "my.model"),
        ("report my.model --data soft.csv -o data.csv", "data.csv"),
        ("deploy data.csv --board icestick -o own/report", "own/report/report.html"),
        ("deploy data.csv --board icestick -o own/pins", "own/pins/pins.pcf"),
        ("deploy data.csv --board icestick -o data.csv/build", "data.csv/build"),
        ("bitstream my.model --board icestick -o own/failure", "own/failure/failure.log"),
    ],
)
def test_an_output_is_refused_by_its_name_before_the_work(line, named, monkeypatch, capsys):
    monkeypatch.delattr(Kind, "training")
    before = contents()
    assert run(line) == 1
    said = capsys.readouterr().err
    assert f" {named}" in said and "name another" in said
    assert contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "train hopfield cues -o cues/memory --rule dense",
        "predict cues.model cues --pictures answers",
        "rtl my.model -o .",
    ],
)
def test_a_command_may_run_again(line):
    assert run(line) == run(line) == 0


def test_answers_keep_their_names_and_an_edited_one_is_the_users():
    assert run("predict cues.model cues --pictures answers") == 0
    assert sorted(file.name for file in Path("answers").iterdir()) == ["a.png", "b.png"]
    Image.open("answers/a.png").rotate(90).save("answers/a.png")
    assert run("predict cues.model cues --pictures answers") == 1


@pytest.mark.parametrize("has_checksums", [True, False])
def test_an_edited_core_is_the_users(has_checksums):
    """Release 0.2.0 kept no checksums, and wrote no C header."""
    model, core = load_model("my.model"), Path("core/gatewood_core.v")

    def write():
        write_rtl(model, "core")
        if not has_checksums:
            Path("core", CHECKSUMS).unlink()
            Path("core/gatewood.h").unlink()

    write()
    write()
    core.write_text(f"{core.read_text()}// my change\n")
    os.utime(core, (core.stat().st_mtime + 1,) * 2)
    with pytest.raises(GatewoodError, match="changed since"):
        write()
    assert core.read_text().endswith("my change\n")


def test_only_gatewoods_stale_files_are_removed():
    with staged_folder("own/failure") as stage:
        (stage / "old.bin").write_text("ours")
    with staged_folder("own/failure", stale=["old.bin", "failure.log"]):
        pass
    assert {file.name for file in Path("own/failure").iterdir()} == {"failure.log", CHECKSUMS}


def test_modes_are_kept():
    model = load_model("my.model")
    write_rtl(model, "core")
    files = Path("my.model"), Path("core/manifest.json")
    for file in files:
        file.chmod(0o600)
    save_model(model, "my.model")
    write_rtl(model, "core")
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600, 0o600]

"""Model files, and the files that released versions wrote, which must always open."""

import json
from pathlib import Path

import pytest
from random_models import random_forest

from gatewood import load_model, read_table, save_model
from gatewood.models import files
from gatewood.models.encoding import words
from gatewood.models.errors import InputError
from gatewood.models.modelfile import VERSION, fingerprint

RELEASED = sorted((Path(__file__).parents[1] / "released").glob("*.model"))


@pytest.fixture
def saved(tmp_path):
    save_model(random_forest(0), tmp_path / "forest.model")
    return tmp_path / "forest.model"


def test_a_model_comes_back_whole(saved):
    assert load_model(saved) == random_forest(0)
    assert fingerprint(load_model(saved)) == json.loads(saved.read_text())["sha256"]


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_file_gives_the_answers_that_it_gave_then(path, tmp_path):
    model, then = load_model(path), json.loads(path.with_suffix(".json").read_text())
    assert fingerprint(model) == json.loads(path.read_text())["sha256"]
    if "csv" in then:
        (tmp_path / "rows.csv").write_text(then["csv"], encoding="utf-8")
        then["rows"] = read_table(tmp_path / "rows.csv")
    assert model.predict(then["rows"]).tolist() == then["answers"]
    outputs = model.evaluate(words.from_ints(then["inputs"], model.input_bits))
    assert words.to_ints(outputs) == then["outputs"]


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_file_is_saved_again_whole_in_the_newest_version(path, tmp_path):
    save_model(load_model(path), tmp_path / "again.model")
    old, new = (json.loads(each.read_text()) for each in (path, tmp_path / "again.model"))
    assert new == old | {"version": VERSION}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:-40], "damaged"),
        (lambda text: text.replace('"biases":[', '"biases":[1,'), "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"version":', '"version":9'), "newer"),
        (lambda text: text.replace('"aln"', '"transformer"'), "newer"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(saved, spoil, cause):
    saved.write_text(spoil(saved.read_text()))
    with pytest.raises(InputError, match=cause):
        load_model(saved)


def test_an_interrupted_write_leaves_the_folder_as_it_was(saved):
    before = saved.read_bytes()
    with pytest.raises(KeyboardInterrupt), files.staged_folder(saved.parent) as stage:
        (stage / saved.name).write_text("half")
        raise KeyboardInterrupt
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.read_bytes() == before

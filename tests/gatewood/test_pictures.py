"""The kind picture as a user meets it: the commands, the estimator and the report."""

import json
import logging
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from drawings import coloured, drawings, save_folder
from pages import read_page
from PIL import Image
from random_pictures import random_forest, random_pictures
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.utils import estimator_checks

from gatewood import PictureClassifier, load_model, save_model, write_report
from gatewood.cli import main
from gatewood.kinds.picture import fit
from gatewood.kinds.picture.report import Trial, describe
from gatewood.models.data.table import as_table
from gatewood.models.encoding.targets import Classes
from gatewood.models.picture.golden import Literal, Region, SlidingForest, Tree
from gatewood.models.picture.planes import Plane, Planes

QUICK = {"luts": 200, "confirm": False}


def photos(count, seed):
    """In colour, each of its own size."""
    pictures, labels = drawings(count, 12, 16, seed)
    images = map(Image.fromarray, coloured(pictures))
    return [image.resize((80 + i, 60 + i % 7)) for i, image in enumerate(images)], labels


@pytest.fixture(scope="module")
def shoot(tmp_path_factory):
    """Folders of photos, and the model `m` that learned from those in `train`."""
    folder = tmp_path_factory.mktemp("shoot")
    save_folder(folder / "photos/train", *photos(150, 0), "jpg")
    save_folder(folder / "photos/test", *photos(30, 1), "jpg")
    line = f"train picture {folder}/photos -o {folder}/m --image 12x16 --luts 200 --no-confirm"
    assert main(line.split()) == 0
    return folder


@pytest.fixture
def run(run, shoot, monkeypatch):
    monkeypatch.chdir(shoot)
    return run


@pytest.fixture
def untrained(monkeypatch):
    """Random trees take the trainer's place. Gives the examples that reached it."""
    seen = []

    def random_trees(examples, settings, options):
        seen.append(examples)
        _, height, width, bands = examples.pictures.shape
        model = random_forest(0, height, width, bands == 3, classes=len(examples.classes))
        model = model.deciding(step=0.1)
        return replace(model, target=Classes(examples.classes), source=examples.source)

    monkeypatch.setattr(fit, "fit", random_trees)
    return seen


def test_every_command_reads_new_photos_as_training_did(run):
    answers = np.array(run("predict m photos/test").out.split())
    right = answers == np.repeat(["bar", "post", "ring"], 10)
    score = json.loads(run("eval m photos --json").out)
    assert score["accuracy"] == right.mean() > 0.8
    assert (score["recall"]["bar"], score["constant_accuracy"]) == (right[:10].mean(), 1 / 3)
    assert run("predict m photos/test/ring/29.jpg").out.split() == [answers[-1]]
    assert "rows: 3," in run("sim m photos/test --rows 3 --clocks 2000").err
    run("rtl m -o core --vectors photos/test")
    assert json.loads(Path("core/manifest.json").read_text())["input_beats"] == 12 * 16
    run("report m -o page.html --data photos")
    page = read_page(Path("page.html"))
    assert f"{right.mean():.1%}" in page.one(".tiles").text and "Float baseline" in page.text
    assert len(page.one("#mistakes").find("img")) == (~right).sum()


def test_the_estimator_learns_what_the_command_does(shoot):
    files = sorted(shoot.glob("photos/train/*/*"), key=lambda f: (f.parent.name, int(f.stem)))
    labels = [file.parent.name for file in files]
    classifier = PictureClassifier(image=(12, 16), **QUICK).fit(files, labels)
    assert classifier.model_.to_json() == load_model(shoot / "m").to_json()
    images, labels = photos(30, 2)
    answers = classifier.predict(images)
    assert classifier.score(images, labels) == np.mean(answers == labels) > 0.8
    best = classifier.classes_[classifier.decision_function(images).argmax(axis=1)]
    loaded = PictureClassifier.from_model(load_model(shoot / "m"))
    for other in pickle.loads(pickle.dumps(classifier)), loaded, loaded.model_:
        assert other.predict(images).tolist() == answers.tolist() == best.tolist()
    assert clone(classifier).get_params() == classifier.get_params()


class Widened(PictureClassifier):
    """scikit-learn's checks give rows of a few values, which this repeats to fill a picture."""

    def _table(self, X, reset):
        return super()._table(np.asarray(X)[:, np.arange(144) % np.shape(X)[1]], reset)


@pytest.mark.parametrize(
    "check",
    [
        "estimator_cloneable",
        "estimator_repr",
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
        "mixin_order",
        "valid_tag_types",
        "estimators_unfitted",
        "estimators_fit_returns_self",
        "estimators_overwrite_params",
        "dont_overwrite_parameters",
        "dict_unchanged",
        "estimators_dtypes",
        "estimators_pickle",
        "pipeline_consistency",
        "fit_idempotent",
        "fit_check_is_fitted",
        "methods_subset_invariance",
        "methods_sample_order_invariance",
        "classifiers_regression_target",
        "classifiers_one_label",
        "supervised_y_2d",
        "requires_y_none",
        "readonly_memmap_input",
    ],
)
def test_scikit_learn_checks(check, untrained):
    getattr(estimator_checks, f"check_{check}")("PictureClassifier", Widened())


def test_groups_reach_the_trainer(untrained):
    people = np.arange(60) // 6
    PictureClassifier().fit(*drawings(60), groups=[f"person {each}" for each in people])
    held = untrained[0].split(0.2, np.random.default_rng(0)).held
    assert np.isin(people, people[held]).sum() == len(held) > 0


def test_guesses_are_said_and_two_classes_have_an_auc(run, untrained):
    pictures = np.random.default_rng(0).random((60, 144)).round(3)
    labels = np.arange(60) % 2
    np.savetxt("flat.csv", np.c_[labels, pictures], "%g", ",")
    said = run("train picture flat.csv -o two").err
    for words in "each 12 x 12", "assumed", "column 'x0'", "255 for one of 1.", "constant answer":
        assert words in said
    leads = PictureClassifier.from_model(load_model("two")).decision_function(pictures)
    score = json.loads(run("eval two flat.csv --json").out)
    assert score["auc"] == pytest.approx(roc_auc_score(labels, leads))


def test_a_forest_of_pictures_points_to_this_kind(caplog):
    from gatewood.kinds.aln import KIND

    pictures, labels = drawings(30)
    caplog.set_level(logging.INFO, "gatewood")
    for rows, is_said in (pictures[:, 0], False), (pictures, True):
        KIND.training.prepare(as_table(rows).with_target(labels), KIND.configure())
        assert ("--kind picture" in caplog.text) == is_said


def test_the_page_draws_a_tree_where_it_fires():
    """The tree wants a bright cell with a dark one two to its right, in the lower half."""
    literals = Literal(0, 1, 3, 1), Literal(0, 1, 1, 0)
    model = SlidingForest(
        planes=Planes(height=16, width=20, block=2, planes=(Plane("grey", 100),)),
        trees=(Tree(Region(4, 8, 3, 10), literals, (0, 5, 0)),),
        biases=(1, 0, 0),
        target=Classes(("dark", "spot", "other")),
        lanes=1,
    )
    pictures = np.zeros((4, 16, 20), np.uint8)
    pictures[1, 10:12, 6:8] = pictures[2, :2, 6:8] = 200
    table = as_table(pictures, "picture").with_target(["dark", "spot", "spot", "dark"])
    page = describe(model, Trial(model=model, table=table, source=""))
    [tree] = page["trees"]
    assert tree["grids"] == {"brightness ≥\xa0100": [(2, 0, 0), (0, 0, 1)]}
    assert (tree["area"], tree["share"], tree["votes"]) == ((0, 6, 18, 8), 0.25, [("spot", 5)])
    assert [box for _, box in tree["examples"]] == [(6, 10, 6, 2)]
    assert [each[1:] for each in page["wrong"]] == [("spot", "dark", "row 3")]


@pytest.mark.parametrize("trees", [0, 20])
def test_a_page_needs_no_data_and_keeps_names_as_text(trees, tmp_path):
    names = ("<script>", "b", "c")
    model = replace(random_forest(0, trees=trees, classes=3), target=Classes(names))
    save_model(model, tmp_path / "m")
    np.savez(tmp_path / "d.npz", x=random_pictures(model, 30), y=np.resize(names, 30))
    for data in None, tmp_path / "d.npz":
        write_report(load_model(tmp_path / "m"), tmp_path / "page.html", data)
        page = read_page(tmp_path / "page.html")
        assert len(page.find(".tree")) == min(12, trees) and not page.find("script")
    assert "<script>" in page.one("#mistakes").text

"""What the page claims, and that it stays small, inert and readable."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest
from builds import forest_build
from pages import read_page
from PIL import Image
from random_models import random_forest
from random_networks import random_map, random_network
from sklearn.metrics import confusion_matrix, r2_score

from gatewood import load_model, save_model, write_report
from gatewood.cli import main
from gatewood.models.data.table import as_table
from gatewood.models.encoding.fields import CategoryField
from gatewood.models.encoding.targets import Classes, Quantity
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.patterns import random_patterns
from gatewood.report import baseline

FOREST = random_forest(1)
RELEASED = sorted((Path(__file__).parents[2] / "released").glob("*.model"))
HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=//x onerror=1>',
    "{{ 7 * 191 }}$\\frac$",
    "W" * 900,
]


def rows_for(model, count, seed=0):
    """Rows whose labels are the model's own answers, but for one in five."""
    rng = np.random.default_rng(seed)
    columns = model.encoder.columns
    rows = pd.DataFrame(rng.integers(16, size=(count, len(columns))), columns=columns)
    answers = model.predict(rows)
    return rows.assign(label=np.where(rng.random(count) < 0.2, rng.permutation(answers), answers))


@pytest.fixture
def report(tmp_path):
    def write(model, data=None, **options):
        if isinstance(data, pd.DataFrame):
            data.to_csv(tmp_path / "rows.csv", index=False)
            data = tmp_path / "rows.csv"
        write_report(model, tmp_path / "page.html", data, **options)
        return read_page(tmp_path / "page.html")

    return write


def tiles(page):
    return {tile.children[0].text: tile.children[1].text for tile in page.find(".tile")}


def test_a_table_is_scored_and_never_called_held_out(report):
    rows = rows_for(FOREST, 300).astype({"label": float})
    rows.loc[:9, "label"] = np.nan
    page = report(FOREST, rows)
    truth, answers = rows.label[10:], FOREST.predict(rows)[10:]
    assert tiles(page)["Accuracy"] == f"{np.mean(truth == answers):.1%}"
    assert "290 rows, not known to be held out" in page.text
    assert len(re.findall("held.out", page.text, re.IGNORECASE)) == 1
    assert "not like for like" in page.one("#score").text
    cells = [row.children[1:-1] for row in page.one(".matrix").find("tr")[1:]]
    shown = [[int(cell.text or 0) for cell in row] for row in cells]
    assert shown == confusion_matrix(truth, answers, labels=range(4)).tolist()


def test_the_baseline_is_never_scored_on_rows_that_it_learned(report):
    rows = rows_for(FOREST, 400).assign(label=np.random.default_rng(1).integers(2, size=400))
    assert float(tiles(report(FOREST, rows))["Quick float baseline"][:-1]) < 68


def test_training_rows_among_the_test_rows_are_counted(report, tmp_path):
    training = rows_for(FOREST, 200)
    training.astype(float).iloc[:, ::-1].to_csv(tmp_path / "training.csv", index=False)
    test = pd.concat([training[:30], rows_for(FOREST, 70, seed=1)])
    page = report(FOREST, test, training_data=tmp_path / "training.csv")
    assert page.one("#twins").text.startswith("For 30 of them (30.0%)")
    assert "the 200 training rows of training.csv" in page.text
    assert "like for like" not in page.text


def test_a_file_with_a_test_part_trains_the_baseline_on_its_other_part(report, tmp_path):
    parts = {"train": rows_for(FOREST, 200), "test": rows_for(FOREST, 50, seed=1)}
    arrays = {f"x_{part}": rows.iloc[:, :-1] for part, rows in parts.items()}
    np.savez(tmp_path / "both.npz", **arrays, **{f"y_{p}": r.label for p, r in parts.items()})
    text = report(FOREST, tmp_path / "both.npz").text
    assert "50 test rows, not known to be held out" in text
    assert "the 200 training rows of both.npz" in text


def test_a_quantity_has_r_squared_and_a_point_for_each_row(report):
    forest = replace(random_forest(3, classes=1), biases=(60,), target=Quantity(7, -20.0, 0.37))
    rows = rows_for(forest, 200)
    page = report(forest, rows)
    assert tiles(page)["R²"] == f"{r2_score(rows.label, forest.predict(rows)):.3f}"
    path = "".join(group.attributes["d"] for group in page.find(".points"))
    across, down = np.array(re.findall(r"M(\S+) (\S+?)h", path), float).T
    assert np.corrcoef(across, rows.label)[0, 1] > 0.9999
    assert np.corrcoef(down, forest.predict(rows))[0, 1] < -0.9999


@pytest.mark.parametrize("count", [1, 2, 7])
def test_a_few_rows_give_a_page(report, count):
    assert f"{count} row" in report(FOREST, rows_for(FOREST, count)).one("#score").text


def test_a_forest_with_no_trees_gives_a_page(report):
    forest = replace(FOREST, literals=(), gates=(), votes=())
    assert "0 trees" in report(forest, rows_for(FOREST, 20)).text


@pytest.mark.parametrize("seconds", [0, 6], ids=["perceptron", "boosting"])
@pytest.mark.parametrize("kind", [int, float])
def test_each_baseline_learns_from_awkward_columns(monkeypatch, seconds, kind):
    monkeypatch.setattr(baseline, "BOOSTING_SECONDS", seconds)
    rng = np.random.default_rng(0)
    size, colour = rng.normal(size=600), rng.choice(["red", "green", None], 600)
    truth = ((size > 0) ^ (colour == "red")).astype(kind)
    size[:3], names = (np.inf, np.nan, 1e300), [f"name {row}" for row in range(600)]
    frame = pd.DataFrame({"size": size, "colour": colour, "empty": np.nan, "name": names})
    method, answers = baseline.float_answers(frame[:500], truth[:500], frame[500:])
    assert ("perceptron" in method) == (seconds == 0)
    assert np.mean(np.abs(answers - truth[500:]) < 0.5) > 0.85


def test_ctrl_c_stops_the_baseline(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(baseline, "BOOSTING_SECONDS", 0)
    monkeypatch.setattr(baseline.MLPClassifier, "_backprop", interrupt)
    rows = rows_for(FOREST, 50)
    with pytest.raises(KeyboardInterrupt):
        baseline.float_answers(rows, rows.label.to_numpy(), rows)


def test_without_rows_or_a_build_nothing_is_claimed(report):
    page = report(FOREST)
    assert tiles(page)["Accuracy"] == "Not measured"
    assert page.text.count("Not measured") == 4
    assert not page.one("#verification").find(".yes")


@pytest.mark.parametrize("file", RELEASED, ids=lambda file: file.stem)
def test_a_released_model_gives_the_same_page_twice(report, file):
    assert report(load_model(file)) == report(load_model(file))


@pytest.mark.parametrize(
    "shape", [{"fields": 64, "hidden": (12, 5)}, {"classes": 0, "ramps": 9}, {"hidden": ()}]
)
def test_a_perceptron_shows_its_layers(report, shape):
    network = random_network(0, **shape)
    section = report(network).one("#layers")
    listed = [[int(cell.text) for cell in row.children[1:3]] for row in section.find("tr")[1:]]
    assert listed == [list(layer.weights.shape[::-1]) for layer in network.layers]
    assert len(section.find("img")) == len(network.layers) + 12 * ("fields" in shape)


def test_a_map_scores_its_labels_and_not_its_units(report):
    kohonen = random_map(0, classes=3)
    encoder = replace(kohonen.encoder, named=True, target="label", target_position=4)
    kohonen, rng = replace(kohonen, encoder=encoder), np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(256, size=(90, 4)), columns=encoder.columns)
    assert "no labels to score" in report(kohonen, rows).text
    rows["label"] = rng.integers(3, size=90)
    page, score = report(kohonen, rows), kohonen.score(as_table(rows))
    assert tiles(page)["Accuracy"] == f"{score['accuracy']:.1%}"
    assert tiles(page)["Topographic error"] == f"{score['topographic_error']:.1%}"
    shown = [[int(cell.text) for cell in row.children] for row in page.one("#labels").find("tr")]
    assert shown == kohonen.unit_labels.tolist()


def test_a_map_of_pictures_draws_each_unit_in_its_place(report):
    kohonen = random_map(0, fields=64, grid=(2, 3))
    page = report(kohonen)
    assert "Accuracy" not in page.text
    mosaic = pixels(page.one("#map").one(".mosaic"))
    assert np.corrcoef(mosaic[9:17, 9:17].ravel(), kohonen.weights[4])[0, 1] > 0.99


def test_a_memory_shows_which_patterns_it_failed_to_store(report):
    patterns = random_patterns(12, 40, np.random.default_rng(0))
    memory = Hopfield(patterns=patterns, form="hebb", rule="hebb")
    lost = (memory.recall(patterns).states != patterns).any(axis=1)
    page = report(memory, pd.DataFrame(patterns))
    figures = page.one("#patterns").find("figure")
    assert 0 < lost.sum() < 12
    assert ["not stored" in figure.text for figure in figures] == lost.tolist()
    assert np.array_equal(pixels(figures[3].one("img")).ravel()[:40] > 127, patterns[3] > 0)
    assert tiles(page)["Patterns stored"] == f"{12 - lost.sum()} of 12"


def pixels(image):
    with urlopen(image.attributes["src"]) as file:
        return np.array(Image.open(file).convert("L"))


def test_a_build_gives_its_figures_and_only_a_simulation_verifies(report):
    folder = forest_build("icestick")
    built = json.loads((folder / "report.json").read_text())
    page = report(FOREST, build=folder, verify=["core"])
    assert tiles(page)["LUTs on the chip"] == f"{built['resources']['luts']['used']:,}"
    assert f"{built['clock']['reached_mhz']:.4g} MHz" in page.one("#timing").text
    assert "Matches under Icarus" in page.one("#level-core").text
    assert re.search(r"single faults.* \([\d.]+%\)", page.one("#level-core").text)
    verified = [row.attributes["id"] for row in page.find("tr") if row.find(".yes")]
    assert verified == ["level-core", "level-netlist"]
    assert tiles(page)["Levels simulated"] == "2 of 4"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["other.model", "-o", "page.html", "--build", "build"], "built from another model"),
        (["own.model", "-o", "page.html", "--build", "."], "not a folder with a report.json"),
        (["own.model", "-o", "page.html", "--verify", "netlist"], "--build"),
        (["own.model", "-o", "page.html", "--training-data", "rows.csv"], "--data"),
        (["own.model", "-o", "page.html", "--data", "absent.csv"], "absent.csv"),
        (["own.model", "-o", "own.model"], "is an input"),
        (["own.model", "-o", "rows.csv", "--data", "rows.csv"], "is an input"),
        (["own.model", "-o", "build/report.json", "--build", "build"], "is an input"),
        (["own.model", "-o", "build"], "is a folder"),
    ],
)
def test_a_refusal_changes_no_file(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(forest_build("icestick"), "build")
    save_model(FOREST, "own.model")
    save_model(random_forest(2), "other.model")
    rows_for(FOREST, 9).to_csv("rows.csv")
    Path("page.html").write_text("earlier")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    assert main(["report", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert before == {file: file.read_bytes() for file in tmp_path.rglob("*.*")}


def test_a_thousand_classes_and_thousands_of_trees_make_a_small_page(report, tmp_path, monkeypatch):
    monkeypatch.setattr(baseline, "PERCEPTRON_PRODUCTS", 0)
    forest = random_forest(0, classes=1000, trees=1500, fields=20)
    page = report(forest, rows_for(forest, 3000))
    assert (tmp_path / "page.html").stat().st_size < 1_500_000
    left_out, rules = map(int, re.findall(r"\d+", page.one("#left-out").text.replace(",", "")))
    # A few random trees have the same rule.
    assert 1490 < left_out + len(page.find(".tree")) == rules and "1,500 trees" in page.text
    assert page.one("#confusion").find("img")


def hostile_page(tmp_path):
    columns = (*HOSTILE, "x4", "x5")
    fields = [replace(f, column=c) for f, c in zip(FOREST.encoder.fields, columns, strict=True)]
    fields[5] = CategoryField("x5", 4, tuple(HOSTILE), 0)
    encoder = replace(FOREST.encoder, fields=tuple(fields), columns=columns, target="</title><x>")
    forest = replace(FOREST, encoder=encoder, target=Classes(tuple(HOSTILE)))
    rows = rows_for(forest, 40).rename(columns={"label": encoder.target})
    rows.to_csv(tmp_path / "<x>.csv", index=False)
    write_report(forest, tmp_path / "page.html", tmp_path / "<x>.csv")
    return tmp_path / "page.html"


def test_names_stay_text_and_nothing_is_fetched(tmp_path):
    page = read_page(hostile_page(tmp_path))
    assert all(name in page.one("#trees").text for name in HOSTILE[:3])
    for element in page.walk():
        assert element.tag not in ("script", "x")
        for name, value in element.attributes.items():
            assert not name.startswith("on")
            assert name not in ("src", "href") or value.startswith("data:")
    assert not re.search(r"url\(|@import", page.one("style").text)


def test_a_browser_fits_the_page_to_a_phone(tmp_path, debian_program):
    page = hostile_page(tmp_path)
    page.write_text(page.read_text().replace("<details", "<details open"))
    # The page allows no script, so a frame around it does the measuring.
    (tmp_path / "frame.html").write_text(
        """<iframe src="page.html" width=360 onload="const root = contentDocument.documentElement;
        document.title = [root.scrollWidth - root.clientWidth, root.querySelectorAll('h2').length]">
        </iframe>"""
    )
    options = "--headless --no-sandbox --disable-background-networking --dump-dom"
    command = [debian_program("chromium"), *options.split(), "--allow-file-access-from-files"]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "frame.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert "<title>0,7</title>" in shown

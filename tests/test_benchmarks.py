"""The size benchmark's own parts, with a stand-in for OpenML."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gatewood import read_table


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    return import_module


@pytest.mark.parametrize(("name", "test_rows"), [("adult", 16_281), ("magic", 3804)])
def test_a_fetched_set_is_split_and_keeps_its_categories(
    script, name, test_rows, tmp_path, monkeypatch
):
    public_data = script("public_data")
    rows = public_data.OPENML[name][2]
    jobs = pd.Categorical(np.resize(["cook", None, "smith"], rows))
    answer = pd.DataFrame({"n": range(rows), "job": jobs}), pd.Series(jobs.isna(), dtype="category")
    monkeypatch.setattr(public_data, "fetch_openml", lambda *_, **__: answer)
    path = public_data.data_file(tmp_path / "data", name)
    training, test = (read_table(path, part=part).frame for part in ("train", "test"))
    assert len(test) == test_rows
    assert sorted([*training["x0"], *test["x0"]]) == list(range(rows))
    assert (test["x1"].isna() == (test["y"] == 1)).all()
    assert test["x1"].dtype == "category"


def test_the_table_and_the_plot_are_published(script, tmp_path):
    size = script("forest_size")
    runs = [
        {"data": name, "budget": luts // 6, "seed": seed, "luts": luts // 5, "seconds": 1}
        | {"score": 100 * accuracy + seed}
        for name, accuracy, luts in size.TREELUT
        for seed in range(3)
    ]
    page = tmp_path / "benchmarks.md"
    page.write_text((size.DOCS / page.name).read_text())
    size.publish(size.summarise(runs), tmp_path)
    assert "| adult | 114 | 87.40 | 86.40 to 88.40 | 1 | 571 | 86.40 |" in page.read_text()
    assert page.read_text().count("lead is 1.00 points") == 1
    assert (tmp_path / "forest-size.png").read_bytes().startswith(b"\x89PNG")

"""Several budgets at once, in local processes and on a Dask cluster."""

import joblib
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from PIL import Image
from sklearn.datasets import load_digits

from gatewood import load_model, sweep
from gatewood.cli import main


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    path = tmp_path_factory.mktemp("sweep") / "digits.csv"
    load_digits(as_frame=True).frame[:500].to_csv(path, index=False)
    return path


def test_a_cluster_gives_the_table_that_the_command_gives(digits, tmp_path, capsys):
    assert main(["sweep", str(digits), "--luts", "160, 40", "-o", str(tmp_path / "local")]) == 0
    table = pd.read_csv(tmp_path / "local" / "sweep.csv")
    assert table["budget"].tolist() == [40, 160]
    assert (table["luts"] <= table["budget"]).all()
    assert table["accuracy"].is_monotonic_increasing
    assert "luts-160.model" in capsys.readouterr().out
    assert Image.open(tmp_path / "local" / "sweep.png").width > 500

    settings = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **settings) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        pd.testing.assert_frame_equal(sweep(digits, tmp_path / "dask", [40]), table[:1])
    first, second = (load_model(tmp_path / name / "luts-40.model") for name in ("local", "dask"))
    assert first == second


def test_a_bad_budget_is_refused_before_any_training(digits, tmp_path, capsys):
    assert main(["sweep", str(digits), "--luts", "2,400", "-o", str(tmp_path / "out")]) == 1
    assert "from 16" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()

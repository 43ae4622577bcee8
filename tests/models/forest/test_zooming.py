"""Closer ranges for skewed columns."""

import numpy as np
import pandas as pd
import pytest

from gatewood import ALNClassifier, load_model, read_table, save_model, simulate
from gatewood.models.examples import read_examples
from gatewood.models.forest.zooming import find_zooms, zoomed


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    skewed = rng.lognormal(0, 1.5, 4000)
    columns = {
        "skewed": np.where(rng.random(4000) < 0.1, np.nan, skewed),
        "negative": -rng.lognormal(3, 1.5, 4000),
        "counts": np.floor(rng.pareto(1.0, 4000) * 10).clip(max=60_000).astype(int),
        "normal": rng.normal(size=4000),
        "even": rng.random(4000),
    }
    return pd.DataFrame(columns).assign(label=np.digitize(skewed, [0.4, 1.1]))


def test_a_closer_field_encodes_new_values_as_training_saw_them(table, tmp_path):
    table.to_csv(tmp_path / "table.csv", index=False)
    examples = read_examples(read_table(tmp_path / "table.csv"), "label", None, None)
    closer = zoomed(find_zooms(examples), examples)
    added = closer.encoder.fields[len(examples.encoder.fields) :]
    assert {field.column for field in added} == {"skewed", "negative", "counts"}
    assert np.array_equal(closer.encoder.codes(table), closer.codes)


def test_a_forest_with_closer_fields_is_saved_and_simulated(table, tmp_path):
    rows = table.drop(columns="label")
    classifier = ALNClassifier(40).fit(rows[:3000], table.label[:3000])
    assert classifier.score(rows[3000:], table.label[3000:]) > 0.9
    save_model(classifier.model_, tmp_path / "forest.model")
    forest = load_model(tmp_path / "forest.model")
    assert np.array_equal(forest.predict(rows), classifier.predict(rows))
    simulate(forest, forest.encode(rows), rows=200)

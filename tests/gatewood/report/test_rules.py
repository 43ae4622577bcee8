"""A reader who follows the page's rules by hand must get the golden model's answers."""

import operator
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pages import Element, read_page
from random_models import random_forest

from gatewood import write_report
from gatewood.models.data.table import as_table
from gatewood.models.encoding.fields import CategoryField, NumericField
from gatewood.models.encoding.targets import Quantity
from gatewood.models.forest.golden import Gate, Vote
from gatewood.report import rules

ROWS = 2000
KINDS = ("a, b", "or", "<i>and</i>", *"cdefghijkl")
FIELDS = (
    NumericField("count", 4, -0.5, 1.0, 3),
    NumericField("tenths", 4, 2.25 - 1e-12, 1 / (0.3 - 0.2), 0, least_code=1),
    NumericField("mass, kg", 4, -13.37, 16 / 41.9, 5),
    NumericField("time", 4, 1.7e9, 16 / 3e6, 0),
    CategoryField("kind", 4, KINDS, len(KINDS)),
    CategoryField("size", 4, KINDS[:9], 0),
)
SIGNS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}


def forest_of_real_columns(seed, fields=FIELDS, **shape):
    forest = random_forest(seed, **shape)
    columns = tuple({field.column: None for field in fields})
    return replace(forest, encoder=replace(forest.encoder, fields=fields, columns=columns))


class Reader:
    """Knows only what the page says, and nothing of codes."""

    def __init__(self, page, fields, rng):
        self.page, self.places, self.stand_ins = page, {}, {}
        for row in page.one("#inputs").find("tr")[1:]:
            column, *_, missing, exact = row.children
            self.stand_ins[column.text] = missing.text if missing.find("bdi") else None
            self.places[column.text] = -round(np.log10(float(exact.text or 1)))
        values = {}
        for field in fields:
            values.setdefault(field.column, []).extend(self._values(field, rng))
        self.rows = pd.DataFrame({name: rng.permutation(v)[:ROWS] for name, v in values.items()})

    def _values(self, field, rng):
        if isinstance(field, CategoryField):
            return rng.choice(np.array([*field.categories, "unseen", None], object), ROWS)
        places = self.places[field.column]
        boundaries = field.offset + rng.integers(-2, 19, ROWS) / field.scale
        values = np.round(boundaries + rng.integers(-1, 2, ROWS) / 10**places, places)
        return np.where(rng.random(ROWS) < 0.1, np.nan, values)

    def column(self, name):
        values, stand_in = self.rows[name], self.stand_ins[name]
        if values.dtype == float:
            return values if stand_in is None else values.fillna(float(stand_in))
        known = next(field.categories for field in FIELDS if field.column == name)
        return values.astype(object).where(values.isin(known), stand_in)

    def holds(self, element):
        if lists := [child for child in element.children if child.tag == "ul"]:
            fold = {"all of": np.all, "any of": np.any}[element.children[0].text]
            return fold([self.holds(item) for item in lists[0].children], axis=0)
        if not element.children:
            return np.full(ROWS, {"true": True, "false": False}[element.text.split()[-1]])
        phrases, joints = [Element("phrase")], set()
        for item in element.content:
            if isinstance(item, Element) and item.tag == "i":
                joints.add(item.text)
                phrases.append(Element("phrase"))
            else:
                phrases[-1].content.append(item)
        assert len(joints) <= 1
        return (np.any if "or" in joints else np.all)([self.phrase(p) for p in phrases], axis=0)

    def phrase(self, phrase):
        name = phrase.one("bdi")
        at, values = phrase.content.index(name), self.column(name.text)
        before = "".join(phrase.content[:at]).replace("if", "").split()
        after = phrase.content[at + 1].strip()
        listed, present = values.isin([q.text for q in phrase.find("q")]), values.notna()
        if after[0] in SIGNS:
            result = SIGNS[after[0]](values, float(after[1:]))
            return result & SIGNS[before[1]](float(before[0]), values) if before else result
        return {
            "is": listed,
            "is one of": listed,
            "is not": ~listed,
            "is none of": ~listed,
            "is missing, unknown or one of": listed | ~present,
            "is a known category other than": ~listed & present,
            "is missing": ~present,
            "is missing or unknown": ~present,
            "is present": present,
            "is a known category": present,
        }[after]

    def totals(self):
        totals = {}
        for group in [self.page.one("#start"), *self.page.find(".tree")]:
            true = self.holds(group.one(".rule")) if group.find(".rule") else np.ones(ROWS)
            for vote in group.find("b"):
                amount, _, name = vote.text.replace("\N{MINUS SIGN}", "-").partition(" for class ")
                totals[name] = totals.get(name, 0) + float(amount.replace(",", "")) * true
        return pd.DataFrame(totals)


def reader_of(forest, tmp_path, seed=0):
    write_report(forest, tmp_path / "page.html")
    return Reader(
        read_page(tmp_path / "page.html"), forest.encoder.fields, np.random.default_rng(seed)
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_rules_give_every_score_of_the_golden_model(seed, tmp_path):
    forest = forest_of_real_columns(seed, trees=25)
    reader = reader_of(forest, tmp_path, seed)
    assert not reader.page.find("#left-out")
    totals = reader.totals()
    assert np.array_equal(totals.T, forest.scores(forest.encoder.codes(as_table(reader.rows))))
    assert np.array_equal(totals.idxmax(axis=1).astype(int), forest.predict(reader.rows))


@pytest.mark.parametrize("seed", range(3))
def test_a_column_with_several_ranges_is_one_column_to_the_reader(seed, tmp_path, monkeypatch):
    """Missing is 4.5 in all the ranges of amps, but no one value in those of volts."""
    fields = (
        NumericField("amps", 4, 0.013, 16 / 8.1, 8),
        NumericField("amps", 4, 1.3, 16 / 230_000, 0),
        NumericField("amps", 4, 20.7, 16 / 0.05, 0),
        NumericField("volts", 4, -3.1, 16 / 7, 0, least_code=1),
        NumericField("volts", 4, -900.2, 16 / 1000, 0),
        FIELDS[-1],
    )
    # Saying "or is missing" makes some random rules longer than a page would show.
    monkeypatch.setattr("gatewood.kinds.aln.report.LARGEST", 5000)
    forest = forest_of_real_columns(seed, fields, trees=25)
    reader = reader_of(forest, tmp_path, seed)
    assert not reader.page.find("#left-out")
    assert len(reader.page.one("#inputs").find("tr")) == 1 + 3
    assert reader.stand_ins["amps"] and not reader.stand_ins["volts"]
    scores = forest.scores(forest.encoder.codes(as_table(reader.rows)))
    assert np.array_equal(reader.totals().T, scores)


def test_trees_with_one_rule_are_shown_once(tmp_path):
    forest = forest_of_real_columns(0)
    root, count = forest.votes[0].signal, len(forest.literals) + len(forest.gates)
    gates, votes = (*forest.gates, Gate(0b10, (root,))), (*forest.votes, Vote(count, 0, 5))
    twinned = replace(forest, gates=gates, votes=votes)
    before, reader = reader_of(forest, tmp_path), reader_of(twinned, tmp_path)
    assert len(reader.page.find(".tree")) == len(before.page.find(".tree"))
    scores = twinned.scores(forest.encoder.codes(as_table(reader.rows)))
    assert np.array_equal(reader.totals().T, scores)


def test_the_rules_add_up_to_a_quantity(tmp_path):
    forest = forest_of_real_columns(7, classes=1)
    forest = replace(forest, biases=(60,), target=Quantity(7, -1234.5, 0.37))
    reader = reader_of(forest, tmp_path)
    assert np.allclose(reader.totals()[""], forest.predict(reader.rows), rtol=0, atol=0.0037)


def test_the_reader_sees_a_bound_that_is_open_for_closed(tmp_path):
    reader = reader_of(forest_of_real_columns(0, trees=6), tmp_path)
    right, path = reader.totals(), tmp_path / "page.html"
    path.write_text(path.read_text().replace("≥", "&gt;"))
    reader.page = read_page(path)
    assert not reader.totals().equals(right)


def test_a_drawing_has_the_phrases_and_the_root_of_its_rule(tmp_path):
    trees = reader_of(forest_of_real_columns(2), tmp_path).page.find(".tree")
    drawn = [tree for tree in trees if tree.find("svg")]
    assert len(drawn) > 5
    for tree in drawn:
        rule, drawing = tree.one(".rule"), tree.one("svg")
        labels = [child.text for child in drawing.children if child.tag == "text"]
        assert len(labels) == len(rule.find("bdi"))
        assert all(label in rule.text for label in labels if not re.search("kind|size", label))
        root = {"AND": ("and", "all of"), "OR": ("or", "any of")}[drawing.find("g")[-1].text]
        assert rule.find("i")[0].text in root


def evaluated(formula, index):
    if isinstance(formula, rules.Group):
        fold = all if formula.needs_all else any
        return fold(evaluated(part, index) for part in formula.parts)
    return index >> formula & 1 if formula >= 0 else not index >> ~formula & 1


def test_a_gate_unfolds_into_its_own_function():
    tables = [(table, 3) for table in range(256)] + [(table, 4) for table in range(0, 65536, 257)]
    tables += [(int(table), 4) for table in np.random.default_rng(0).integers(65536, size=300)]
    for table, width in tables:
        formula = rules._formula(table, width)
        assert sum(evaluated(formula, index) << index for index in range(2**width)) == table


def test_a_gate_that_was_a_tree_names_each_input_once():
    a, b, c, d = 0xAAAA, 0xCCCC, 0xF0F0, 0xFF00
    for table in a & c | b & d, (a | ~d) & (b | c), (b & ~d | a) & c, a | b | c | d:
        assert rules._formula(table & 0xFFFF, 4).size == 4


def test_a_rule_that_unfolds_without_end_is_left_out_and_counted(tmp_path):
    forest = random_forest(0)
    count = len(forest.literals) + len(forest.gates)
    parities = [Gate(0b0110, (count + step - 1, step % 30)) for step in range(200)]
    votes = (*forest.votes, Vote(count + 199, 0, 1))
    write_report(replace(forest, gates=(*forest.gates, *parities), votes=votes), tmp_path / "p")
    assert read_page(tmp_path / "p").one("#left-out").text.startswith("1 of the 13 rules")

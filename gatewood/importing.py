"""A forest from a model that another library has trained."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.boards.board import Board, load_board
from gatewood.kinds.aln import KIND, Settings
from gatewood.kinds.aln.fit import fit, is_within_budget, planned_luts
from gatewood.models.data.read import read_test_part
from gatewood.models.data.table import Table, as_table
from gatewood.models.encoding.declared import raw_fields, rounded
from gatewood.models.encoding.fields import RawField
from gatewood.models.errors import InputError
from gatewood.models.forest.golden import Forest
from gatewood.models.importing.exact import exact_forest
from gatewood.models.importing.lessons import lessons_of
from gatewood.models.importing.opening import open_original
from gatewood.models.importing.origin import Origin
from gatewood.models.importing.original import InexactError
from gatewood.models.importing.rows import Rows
from gatewood.models.importing.votes import round_leaves
from gatewood.models.progress import log
from gatewood.rtl.core import CoreOptions

MOST_LEAVES = 1_000_000


def import_trees(
    model: Any,
    data: Any,
    y: Any = None,
    *,
    luts: int | None = None,
    board: str | Path | Board | None = None,
    agreement: float | None = None,
    target: str | None = None,
    ignore: str | tuple[str, ...] | list[str] = (),
    inputs: str | dict[Any, str] | None = None,
    confirm: bool = True,
    seed: int = 0,
) -> Forest:
    """A forest that answers as `model` does. Its `origin.agreement` says how closely, on `data`.

    `model` is a file of XGBoost or LightGBM, a fitted object of either, or scikit-learn's tree,
    random forest or gradient boosting. `data` is a file, DataFrame or array of rows like those that
    it learned from. Their answers, in `y` or the column `target`, are only to name classes.

    With `luts` or `board`, the model teaches a forest of that size, and may be any fitted
    estimator. Without, its own trees are kept, and `agreement` may trade answers for fewer LUTs.
    """
    settings = KIND.configure(
        luts=luts, target=target, ignore=ignore, inputs=inputs, confirm=confirm, seed=seed
    )
    options = CoreOptions(board=load_board(board) if isinstance(board, str | Path) else board)
    is_sized = bool(luts or board)
    if agreement is not None and is_sized:
        raise InputError("--agreement sets the size, as --luts and --board do; give only one")
    if not (settings.confirm or is_sized):
        raise InputError("--no-confirm is only for --luts and --board; leave it out")
    if agreement is not None and not 0 < agreement <= 1:
        raise InputError(f"agreement is {agreement}; give a share above 0 and up to 1, as 0.995")
    original, (table, test) = open_original(model), _tables(data, y, settings)
    rows = Rows.read(original, table, settings.target, settings.ignore)
    # Test rows that cannot be read should fail now, not after training.
    test_rows = None if test is None else rows.others(test)
    if is_sized:
        forest = _sized(rows, settings, options)
    else:
        forest, bits = _exact(rows, settings, agreement)
        forest = _with_origin(forest, rows, vote_bits=bits)
        log.info("The core takes about %s LUT4.", f"{planned_luts(forest, options):,}")
    _announce(forest, rows, "rows")
    if test_rows:
        _announce(forest, test_rows, "test rows")
    return forest


def _tables(data: Any, y: Any, settings: Settings) -> tuple[Table, Table | None]:
    """The rows, and any test part that their file has."""
    is_file = isinstance(data, str | PathLike)
    table = KIND.read(data, settings) if is_file else as_table(data)
    if not len(table):
        raise InputError("the data has no rows; give some that the model was trained on")
    if y is None:
        return table, read_test_part(data) if is_file else None
    if settings.target is not None or table.target is not None:
        raise InputError("the data has a target, and y is another; give only one")
    return table.with_target(np.ravel(y), getattr(y, "name", None)), None


def _exact(rows: Rows, settings: Settings, agreement: float | None = None) -> tuple[Forest, int]:
    """The forest of the original's own trees, and the bits of its votes."""
    trees = rows.original.trees(rows.features)
    if not 0 < (leaves := sum(len(tree.branches) + 1 for tree in trees)) <= MOST_LEAVES:
        raise InexactError(f"the model has no trees, or over {MOST_LEAVES:,} leaves")
    declared = _declared(rows, settings)
    rounding = round_leaves(trees, rows, agreement, np.random.default_rng(settings.seed))
    forest = exact_forest(rounding, rows, declared)
    counts = leaves, len(forest.literals), len(forest.gates), rounding.bits
    log.info(
        "Imported exactly, its %s leaves take %s comparisons, %s gates and %s-bit votes.",
        *(f"{count:,}" for count in counts),
    )
    return forest, rounding.bits


def _sized(rows: Rows, settings: Settings, options: CoreOptions) -> Forest:
    try:
        exact, bits = _exact(rows, settings)
    except InexactError:
        exact = None
    if exact and is_within_budget(exact, settings, options):
        log.info("That is within the budget, so it is kept.")
        return _with_origin(exact, rows, vote_bits=bits, teacher=exact)
    forest = fit(lessons_of(rows, settings.roles), settings, options)
    return _with_origin(forest, rows, teacher=exact)


def _declared(rows: Rows, settings: Settings) -> tuple[RawField, ...]:
    """The raw words, which must be able to hold the rows."""
    if not settings.declaration:
        return ()
    if rows.categories:
        raise InputError(
            f"the model takes {next(iter(rows.categories))!r} as categories, but --inputs takes "
            "numbers; train it on the numbers that the chip gets"
        )
    fields = raw_fields(rows.table, rows.target, settings.declaration, list(rows.unread))
    rounded(rows.table, rows.features, fields)
    return fields


def _with_origin(forest: Forest, rows: Rows, **details: Any) -> Forest:
    agreement = _likeness(_answers(forest, rows), rows.answers)
    return replace(forest, origin=Origin(rows.original.name, agreement, len(rows.table), **details))


def _answers(forest: Forest, rows: Rows) -> NDArray:
    """In the form of the original's."""
    codes = forest.answer_codes(forest.encoder.codes(rows.table))
    return codes if rows.classes else forest.target.decode(codes)


def _likeness(answers: NDArray, wanted: NDArray) -> float:
    """The share of equal classes, or R squared."""
    if wanted.dtype.kind != "f":
        return float(np.mean(answers == wanted))
    if not np.ptp(wanted):
        return float(np.allclose(answers, wanted, rtol=1e-3))
    return float(1 - np.mean((answers - wanted) ** 2) / wanted.var())


def _announce(forest: Forest, rows: Rows, called: str) -> None:
    answers, name, count = _answers(forest, rows), rows.original.name, len(rows.table)
    agreement = _likeness(answers, rows.answers)
    if rows.classes:
        said = f"{agreement:.2%}; {np.sum(answers != rows.answers):,} get another class"
    else:
        said = f"R squared {agreement:.6f}"
    log.info("Agreement with %s on %s %s: %s.", name, f"{count:,}", called, said)
    if (truth := rows.truth) is not None:
        known = truth >= 0 if rows.classes else np.isfinite(truth)
        scores = [_likeness(each[known], truth[known]) for each in (answers, rows.answers)]
        measure, form = ("Accuracy", "{:.2%}") if rows.classes else ("R squared", "{:.4f}")
        own, other = map(form.format, scores)
        log.info("%s on them: %s, where %s has %s.", measure, own, name, other)

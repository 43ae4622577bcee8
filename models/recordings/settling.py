"""Settling, from the training recordings, the windows and the words of a model."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.columns import listed
from gatewood.models.data.table import Table
from gatewood.models.encoding.answers import is_classes
from gatewood.models.encoding.raw import Declaration, Word
from gatewood.models.errors import InputError
from gatewood.models.progress import log, warn
from gatewood.models.recordings.columns import choose_columns, runs
from gatewood.models.recordings.cutting import (
    BATCH_SAMPLES,
    RATE_SLACK,
    Windows,
    as_windows,
    cut_takes,
)
from gatewood.models.recordings.lengths import SHORTEST_WINDOW, USUAL_WINDOW, choose_window
from gatewood.models.recordings.names import labels_in_names, person_in
from gatewood.models.recordings.overlaps import stitched
from gatewood.models.recordings.recording import Recording, Recordings
from gatewood.models.recordings.samples import Extent, choose_words, word_of
from gatewood.models.recordings.sheets import MOST_CHANNELS, choose_sheet_columns, is_sheet
from gatewood.models.recordings.source import LogColumns, SheetColumns, Source
from gatewood.models.recordings.takes import Reader, Take, unfolded
from gatewood.models.roles import NO_ROLES, Roles

MOST_CLASSES = 256


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What the user has said. The recordings settle the rest."""

    window: int | None = None
    hop: int | None = None
    rate: float | None = None
    """For recordings that give none."""
    target: str | None = None
    task: str | None = None
    roles: Roles = NO_ROLES


def training_windows(table: Table, wishes: Wishes) -> Windows:
    """The windows that have a label, with the source and the task that all of them suggest."""
    if isinstance(table, Windows):
        return table
    given, table = table, unfolded(table, None, None)
    logs, columns, sheet = _columns(table, wishes)
    task = wishes.task or ("classify" if _has_categories(table) else None)
    averages = bool(columns and not table.target and _is_varying(logs, columns, wishes))
    reader = Reader(columns=columns, sheet=sheet, averages=averages)
    takes = _labelled(reader.takes(table))
    labels = pd.Series([np.nan if averages else take.label for take in takes])
    task = task or ("classify" if not averages and is_classes(labels, None) else "regress")
    _refuse_mixture(takes)
    _refuse_counts(takes, labels if task == "classify" else labels[:0])
    rates = [take.rate for take in takes if take.rate]
    rate = float(np.median(rates)) if rates else wishes.rate
    kinds = labels if task == "classify" else pd.Series(0, labels.index)
    window, hop, pads = choose_window(takes, kinds, rate, wishes.window)
    words, full_scale = _words(takes, columns, wishes.roles.declaration)
    source = Source(
        window=window,
        hop=wishes.hop or hop,
        words=words,
        rate=rate,
        columns=columns,
        sheet=sheet,
        averages=averages,
        full_scale=full_scale,
        pads=pads,
    )
    is_complete = len(takes) == len(table)
    windows = (is_complete and as_windows(table, source)) or cut_takes(takes, source)
    if task == "classify" and (lost := list({*labels} - {*windows.frame[windows.target]})):
        warn(f"Leaving out {listed(sorted(lost, key=str))}: no stretch is as long as a window.")
    if windows.are_cut and (rows := table.originals) is not None and rows.ndim == 3:
        items = [take.item for take in windows.originals]
        windows.frame["unit"], windows.frame["origin"] = (each[items] for each in stitched(rows))
    windows = replace(windows, task=task)
    if isinstance(given, Recordings):
        given.cuts[source, True] = windows
    return windows


def _columns(
    table: Table, wishes: Wishes
) -> tuple[list[Table], LogColumns | None, SheetColumns | None]:
    assert table.originals is not None
    recordings = [each for each in table.originals if isinstance(each, Recording)]
    tables = [(each.content, each.name) for each in recordings if isinstance(each.content, Table)]
    is_said = replace(wishes.roles, declaration=None) != NO_ROLES
    if not tables and (is_said or wishes.target not in (None, table.target)):
        raise InputError(
            "these recordings have no columns to name; omit --target, --group, --ignore and --use"
        )
    if not tables:
        return [], None, None
    if is_sheet(*tables[0], wishes.window):
        sheet = choose_sheet_columns(*tables[0], wishes.target, wishes.roles, len(tables) == 1)
        label = f", whose label is the column {sheet.target!r}" if sheet.target else ""
        log.info("Each line is a take of one channel%s.", label)
        return [], None, sheet
    logs = [content for content, _ in tables]
    folders = {name.rpartition("/")[0] for _, name in tables if not person_in(name)}
    columns = choose_columns(logs, wishes.target, wishes.roles, len(folders) > 1)
    uses = {"The clock is": columns.clock, "The label is": columns.target}
    for use, name in (uses | {"People are named by": columns.person}).items():
        if name:
            log.info("%s the column %r.", use, name)
    taken = {*columns.channels, *uses.values(), columns.person, *wishes.roles.ignore}
    if others := [name for name in columns.every if name not in taken]:
        log.info("Not taken for channels: %s; --use COLUMN makes one so.", listed(others))
    return logs, columns, None


def _has_categories(table: Table) -> bool:
    return bool(table.target and table.frame[table.target].dtype == "category")


def _is_varying(logs: list[Table], columns: LogColumns, wishes: Wishes) -> bool:
    """Whether the target is a quantity that changes more often than windows could avoid."""
    targets = [each.frame[columns.target] for each in logs if columns.target in each.frame]
    if not targets or not all(map(is_numeric_dtype, targets)):
        return False
    lengths = [runs(each.dropna()) for each in targets]
    is_brief = np.median(np.concatenate(lengths)) < 2 * (wishes.window or USUAL_WINDOW)
    is_noisy = not wishes.task and np.median(np.concatenate(lengths)) < SHORTEST_WINDOW
    is_quantity = is_noisy or not is_classes(pd.concat(targets), wishes.task)
    return bool(is_brief and is_quantity and max(map(len, lengths)) > 1)


def _labelled(takes: list[Take]) -> list[Take]:
    """Those with samples and a label, which is in their file's name if it is nowhere else."""
    takes = [take for take in takes if len(take.samples)]
    if all(take.label is None for take in takes):
        names = list(dict.fromkeys(take.recording.name for take in takes))
        if len(names) < 2:
            raise InputError(
                "the recordings have no labels; give a folder with a file or a subfolder for each "
                "class, or name the labels' column with --target, or save them as y in an .npz"
            )
        labels = dict(zip(names, labels_in_names(names), strict=True))
        takes = [replace(take, label=labels[take.recording.name]) for take in takes]
    known = [take for take in takes if not np.all(pd.isna(take.label))]
    if not known:
        raise InputError("no sample has a label; name the labels' column with --target")
    if skipped := sum(len(take.samples) for take in takes) - sum(len(t.samples) for t in known):
        log.info("Leaving out %s samples that have no label.", f"{skipped:,}")
    return _numbered(known)


def _numbered(takes: list[Take]) -> list[Take]:
    """Labels that files or their names spell as numbers are numbers, if no two become one."""
    if not all(take.recording.name and isinstance(take.label, str) for take in takes):
        return takes
    words = pd.Series([take.label for take in takes])
    numbers = pd.to_numeric(words, errors="coerce")
    if not np.isfinite(numbers).all() or numbers.nunique() < words.nunique():
        return takes
    return [replace(take, label=number) for take, number in zip(takes, numbers, strict=True)]


def _refuse_mixture(takes: list[Take]) -> None:
    for unit, slack, values in [
        ("channels", 0, [take.samples.shape[1] for take in takes]),
        ("samples a second", RATE_SLACK, [take.rate or np.nan for take in takes]),
    ]:
        usual = pd.Series(values).quantile(interpolation="lower")
        if (is_odd := np.abs(np.divide(values, usual) - 1) > slack).any():
            odd, plain = int(is_odd.argmax()), values.index(usual)
            names = takes[odd].place, takes[plain].place
            raise InputError(
                f"{names[0]} has {values[odd]:,g} {unit}, but {names[1]} has {usual:,g}; all the "
                "recordings must have the same channels and sample rate"
            )


def _refuse_counts(takes: list[Take], labels: pd.Series) -> None:
    if labels.nunique() == 1:
        raise InputError(f"all the takes are of one class, {labels.tolist()[0]!r}; record another")
    for count, most, what, remedy in [
        (takes[0].samples.shape[1], MOST_CHANNELS, "channels", "leave some out"),
        (labels.nunique(), MOST_CLASSES, "classes", "merge some, or check --target and --task"),
    ]:
        if count > most:
            raise InputError(
                f"the recordings have {count:,} {what}, and a model takes at most {most}; {remedy}"
            )


def _words(
    takes: list[Take], columns: LogColumns | None, declared: Declaration | None
) -> tuple[tuple[Word, ...], float | None]:
    """And the value of a sound's loudest sample, if there are sounds."""
    parts: list[Any] = [take.samples for take in takes]
    names = columns.channels if columns else [f"x{i}" for i in range(parts[0].shape[1])]
    depths = Counter(part.depth for part in parts if not isinstance(part, np.ndarray))
    if depths:
        [(depth, _)] = depths.most_common(1)
        word = declared.words(names)[0] if declared else None
        if word and word.step < 1:
            depth = None
        elif word and not depth:
            depth = word.bits
        own, scale = (Word(True, depth), 2.0 ** (depth - 1)) if depth else (None, 1.0)
        parts = [p if isinstance(p, np.ndarray) else replace(p, full_scale=scale) for p in parts]
    else:
        own, scale = word_of(np.result_type(*{part.dtype for part in parts})), None
    if own and not declared:
        return (own,) * len(names), scale
    stretches = (
        part[start : start + BATCH_SAMPLES]
        for part in parts
        for start in range(0, len(part), BATCH_SAMPLES)
    )
    return choose_words(Extent.of(stretches), names, declared), scale

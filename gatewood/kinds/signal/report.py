"""Example windows, the bands that the filters pass, and where the strongest trees fire."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.table import Table
from gatewood.models.encoding.answers import strata_of
from gatewood.models.encoding.targets import Classes
from gatewood.models.encoding.words import Words
from gatewood.models.examples import HELD_OUT_SHARE
from gatewood.models.recordings.cutting import Windows, cut
from gatewood.models.recordings.examples import SignalExamples
from gatewood.models.signal.bank import NO_REFERENCE, Operation
from gatewood.models.signal.golden import SignalForest
from gatewood.models.signal.trees import Literal
from gatewood.report import pictures
from gatewood.report import trial as trials
from gatewood.report.predictor import describe_errors

STRONGEST, MOST_VOTES, MOST_WRONG, MOST_KINDS, MOST_BANDS = 8, 3, 9, 12, 24
SAMPLED_WINDOWS, SAMPLED_VALUES = 2000, 4_000_000
SIMULATED_SAMPLES = 4000
"""Each may take hundreds of clocks, and directed words check a core better than more windows."""
DRAWN_POINTS, DRAWN_CHANNELS = 128, 8
FREQUENCIES, OCTAVES = 160, 10
PEAK, FLAT = 0.99, 0.5
"""Shares of a filter's greatest gain. One that never falls below the second has no band."""
BASELINE_BANDS, BASELINE_PARTS = 12, 4


class Trial(trials.Trial):
    model: SignalForest
    table: Windows

    def __init__(self, *, model: SignalForest, table: Table, **known: Any) -> None:
        """Its rows are windows, whatever the tables' were."""
        if training := known.get("training"):
            known["training"] = cut(training, model.source)
        super().__init__(model=model, table=cut(table, model.source), **known)

    def simulated_words(self) -> Words:
        most = max(2, SIMULATED_SAMPLES // self.model.source.window)
        return self.model.to_words(self.windows(trials.some_of(np.arange(len(self.table)), most)))

    def windows(self, rows: Any) -> NDArray:
        return self.model.source.windows(self.table.take(np.array(rows, np.intp)))

    @cached_property
    def totals(self) -> NDArray:
        return self.model.table_scores(self.table)

    @cached_property
    def answers(self) -> NDArray:
        return self.totals.argmax(axis=1) if self.model.has_scores else self.totals[:, 0]

    def _parted(self) -> list[NDArray[np.intp]]:
        rows, classes = self.labelled, getattr(self.target, "names", ())
        examples = SignalExamples.of(self.table.take(rows), self.truth[rows], classes)
        split = examples.split(HELD_OUT_SHARE, np.random.default_rng(0), blocks=1)
        return [rows[split.training], rows[split.held]]

    def _features(self, *tables: Table) -> list[pd.DataFrame]:
        parts = (map(_summary, self.model.source.batches(table)) for table in tables)
        return [pd.DataFrame(np.concatenate(list(summaries))) for summaries in parts]

    def _row_hashes(self, *tables: Table) -> list[NDArray]:
        batches = map(self.model.source.batches, tables)
        return [np.array([hash(w.tobytes()) for batch in each for w in batch]) for each in batches]


def _summary(windows: NDArray) -> NDArray[np.float32]:
    """What one would work out by hand: each channel's level and swing, and its power in bands."""
    samples = windows.astype(np.float32)
    parts = np.array_split(samples, min(BASELINE_PARTS, samples.shape[1]), axis=1)
    powers = np.abs(np.fft.rfft(samples, axis=1)[:, 1:]) ** 2
    edges = np.unique(np.geomspace(1, powers.shape[1], BASELINE_BANDS).astype(int)) - 1
    features = [
        *(measure(part, axis=1) for part in parts for measure in (np.mean, np.std)),
        samples.min(axis=1),
        samples.max(axis=1),
        np.log1p(np.add.reduceat(powers, edges, axis=1)).reshape(len(samples), -1),
    ]
    return np.hstack(features).astype(np.float32)


def describe(model: SignalForest, trial: Trial | None) -> dict[str, Any]:
    target, votes = model.target, model.vote_table
    strengths = votes.std(axis=1) if model.has_scores else np.abs(votes[:, 0])
    variables: dict[str, Any] = {"classes": getattr(target, "names", None), "sampled": 0}
    shown: list[dict[str, Any]] = [{} for _ in model.trees]
    if trial:
        variables |= describe_errors(target, trial)
        values = model.source.window * len(model.source.words)
        rows = trials.some_of(trial.labelled, min(SAMPLED_WINDOWS, 1 + SAMPLED_VALUES // values))
        windows, kinds = trial.windows(rows), _kinds(model, trial.truth[rows])
        limits = np.quantile([windows.min(axis=1), windows.max(axis=1)], [0.02, 0.98], axis=(0, 1))
        firings = model.firings(windows)
        strengths = strengths * model.counts(windows).std(axis=1)
        shown = [_firing(fired, kinds, windows, limits) for fired in firings]
        variables |= _mistakes(trial, limits) | {
            "sampled": len(rows),
            "examples": [
                (kind, _traces(windows[own[len(own) // 2]], limits)) for kind, own in kinds.items()
            ],
        }
    strongest = np.argsort(-strengths, kind="stable")[:STRONGEST]
    names = _signal_names(model)
    trees = [_tree(model, index, names) | shown[index] for index in strongest]
    return variables | _bands(model, names) | {"trees": trees}


def _kinds(model: SignalForest, truth: NDArray) -> dict[Any, NDArray]:
    """The rows of some classes, or of each range of a quantity."""
    strata = strata_of(truth)
    rows = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)[:MOST_KINDS]]
    if isinstance(model.target, Classes):
        return {model.target.names[truth[own[0]]]: own for own in rows}
    return {f"{truth[own].min():.4g} to {truth[own].max():.4g}": own for own in rows}


def _traces(window: NDArray, limits: NDArray) -> list[str]:
    """An SVG path for each channel, in a lane 20 high and 256 wide. Long windows show extremes."""
    lanes = (limits[1] - window) / np.maximum(limits[1] - limits[0], 1)
    if len(lanes) > 2 * DRAWN_POINTS:
        starts = np.arange(DRAWN_POINTS) * len(lanes) // DRAWN_POINTS
        extremes = [end.reduceat(lanes, starts) for end in (np.minimum, np.maximum)]
        lanes = np.stack(extremes, axis=1).reshape(2 * DRAWN_POINTS, -1)
    across = np.linspace(0, 256, len(lanes))
    return [
        "M" + " ".join(map("{:.0f} {:.1f}".format, across, 20 * index + 1 + 18 * lane.clip(0, 1)))
        for index, lane in enumerate(lanes.T[:DRAWN_CHANNELS])
    ]


def _firing(
    fired: NDArray[np.bool_], kinds: dict[Any, NDArray], windows: NDArray, limits: NDArray
) -> dict[str, Any]:
    """`fired` is by window and step. The example is the middling one of those that fire."""
    if not len(firing := np.flatnonzero(fired.any(axis=1))):
        return {}
    example = firing[np.argsort(fired[firing].sum(axis=1), kind="stable")[len(firing) // 2]]
    shares = np.array([fired[own].mean(axis=0) for own in kinds.values()])
    return {
        "share": len(firing) / len(fired),
        "kinds": list(kinds),
        "where": pictures.png(shares / (shares.max() or 1), pictures.HEAT),
        "traces": _traces(windows[example], limits),
        "steps": np.flatnonzero(fired[example]).tolist(),
    }


def _bands(model: SignalForest, names: list[str]) -> dict[str, Any]:
    """The signals that the trees read, with their gains on a scale of octaves."""
    uses = pd.Series(
        [
            signal
            for tree in model.trees
            for literal in tree.literals
            for signal in model.bank.comparisons[literal.comparison][:2]
            if signal != NO_REFERENCE
        ],
        dtype=int,
    ).value_counts()
    octaves = min(OCTAVES, model.source.window.bit_length())
    gains = _gains(model, 0.5 * np.geomspace(2.0**-octaves, 1, FREQUENCIES))
    return {
        "bands": [
            (names[signal], pictures.png(gains[signal, None], pictures.HEAT), uses[signal])
            for signal in uses.index[:MOST_BANDS]
        ],
        "band_count": len(uses),
        "ticks": [_frequency(model, 0.5 / 2 ** (octaves * part)) for part in (1, 0.5, 0)],
    }


def _gains(model: SignalForest, frequencies: NDArray) -> NDArray[np.float64]:
    """Of each signal, as shares of its greatest. A difference of two channels passes all alike."""
    gains = np.abs(model.responses(frequencies)) + 1e-12
    return gains / gains.max(axis=1, keepdims=True)


def _signal_names(model: SignalForest) -> list[str]:
    """Each by its number, its channels, and the frequency that it passes best."""
    channels = model.source.channels
    frequencies = np.linspace(0, 0.5, 1025)
    gains = _gains(model, frequencies)
    # A comb has many equal peaks, and real signals have most at the lowest.
    lowest = (gains >= PEAK).argmax(axis=1)
    sources, are_swings = [{index} for index in range(len(channels))], [False] * len(channels)
    names = list(channels)
    for signal, each in enumerate(model.bank.filters, len(channels)):
        sources.append(sources[each.first] | sources[each.second])
        are_swings.append(each.operation == Operation.ENVELOPE or are_swings[each.first])
        peak = frequencies[lowest[signal]]
        band = f" near {_frequency(model, peak)}" if peak else " at low frequencies"
        band *= bool(gains[signal].min() < FLAT)
        read = " and ".join(channels[index] for index in sorted(sources[signal]))
        names.append(f"{'the strength of ' * are_swings[signal]}{read}{band} (signal {signal})")
    return names


def _frequency(model: SignalForest, cycles: float) -> str:
    rate = model.source.rate
    return f"{float(f'{cycles * rate:.3g}'):,.15g} Hz" if rate else f"{cycles:.2g} of the rate"


def _tree(model: SignalForest, index: int, names: list[str]) -> dict[str, Any]:
    tree, votes = model.trees[index], model.vote_table[index]

    def worded(literal: Literal) -> str:
        signal, reference, threshold = model.bank.comparisons[literal.comparison]
        limit = f"{threshold:,}"
        if reference != NO_REFERENCE:
            limit = f"about {2 ** (threshold / 8):.2g} times {names[reference]}"
        lag = literal.lag * model.bank.stride
        earlier = f", {lag:,} sample{'s' * (lag > 1)} earlier" if lag else ""
        return f"{names[signal]} is {'at least' if literal.value else 'below'} {limit}{earlier}"

    if isinstance(model.target, Classes):
        # Adding the same to every class changes no answer.
        votes = votes - int(np.median(votes))
        order = np.argsort(-votes, kind="stable")
        chosen = [c for c in order[:MOST_VOTES] if votes[c] > 0]
        chosen += [c for c in order[-MOST_VOTES:] if votes[c] < 0]
        cast = [(model.target.names[c], votes[c]) for c in chosen]
    else:
        cast = [("the answer", votes[0] * model.target.step / 2**model.shift)]
    return {"index": index, "tree": tree, "votes": cast, "tests": list(map(worded, tree.literals))}


def _mistakes(trial: Trial, limits: NDArray) -> dict[str, Any]:
    """The surest come first, since those are often wrongly labelled."""
    rows, target = trial.labelled, trial.target
    truth, answers = trial.truth[rows], target.decode(trial.answers[rows])
    if isinstance(target, Classes):
        misses = trial.totals[rows].max(axis=1) - trial.totals[rows, truth] + 1.0
        misses[trial.answers[rows] == truth], truth = 0, target.decode(truth)
    else:
        misses = np.abs(answers - truth)
        truth, answers = (np.char.mod("%.4g", values) for values in (truth, answers))
    worst = np.argsort(-misses, kind="stable")[: min(MOST_WRONG, np.count_nonzero(misses))]
    wrong = [
        (_traces(trial.windows([rows[i]])[0], limits), truth[i], answers[i], _place(trial, rows[i]))
        for i in worst
    ]
    return {"wrong": wrong, "wrong_count": np.count_nonzero(misses)}


def _place(trial: Trial, row: int) -> str:
    window = trial.table.take(np.array([row]))
    if not window.are_cut:
        return f"row {window.frame.index[0] + 1}"
    return f"{window.originals[0].place}, from sample {window.starts[0]:,}"

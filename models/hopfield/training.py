"""From patterns and settings to a memory."""

from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from gatewood.models.data.table import as_table
from gatewood.models.errors import InputError
from gatewood.models.hopfield import rules
from gatewood.models.hopfield.answers import Units
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.patterns import hebb
from gatewood.models.hopfield.reading import Patterns, as_matrix
from gatewood.models.hopfield.report import assess
from gatewood.models.hopfield.settings import (
    DEFAULT_MAX_STEPS,
    DEFAULT_WEIGHT_BITS,
    FEW_MAX_STEPS,
    MAX_MATRIX_UNITS,
    MAX_PATTERNS,
    MAX_STORED_BITS,
    MAX_UNITS,
    Settings,
)
from gatewood.models.hopfield.thresholds import Thresholds
from gatewood.models.progress import log, progress_bar

MERIT_NOISE = 0.004
"""A merit may be so far off by chance. Wide margins get the benefit of that doubt, since near
capacity they are reliably the better weights."""


def train(patterns: Patterns, settings: Settings) -> Hopfield:
    """The memory that the settings ask for. The default rule is the denoising one."""
    rule = "given" if settings.weights is not None else settings.rule or "denoising"
    bits = settings.weight_bits
    exact_hebb = rule == "hebb" and bits is None
    needs_matrix = settings.update == "surest" or not (rule == "dense" or exact_hebb)
    _check_size(patterns.units, needs_matrix)
    rng = np.random.default_rng(settings.seed)
    order = tuple(rng.permutation(patterns.units.shape[1]).tolist())
    default_steps = FEW_MAX_STEPS if rule == "dense" else DEFAULT_MAX_STEPS
    memory = Hopfield(
        patterns=patterns.units,
        form="dense" if rule == "dense" else "hebb",
        rule=rule,
        synchronous=settings.update == "synchronous",
        order=order if settings.update == "random" else None,
        max_steps=int(settings.max_steps or default_steps),
        picture_shape=patterns.picture_shape,
        columns=patterns.columns,
    )
    if not needs_matrix:
        return memory
    surest_first = settings.update in (None, "surest")

    def with_matrix(weights: rules.Weights) -> Hopfield:
        matrix = replace(memory, form="matrix", weights=weights)
        if not surest_first:
            return matrix
        thresholds = Thresholds.suited_to(memory.units, rules.signed_bits(weights))
        max_steps = int(settings.max_steps or FEW_MAX_STEPS)
        return replace(matrix, thresholds=thresholds, max_steps=max_steps)

    if rule == "hebb" and rules.fits(sums := hebb(patterns.units), bits or 16):
        return with_matrix(sums.astype(np.int16)) if settings.update == "surest" else memory
    if rule == "given":
        return with_matrix(_own_weights(settings.weights, memory.units, bits or 8))
    # The order of a threaded sum, and so its last bit, depends on the number of threads.
    with threadpool_limits(1):
        bits = int(bits or DEFAULT_WEIGHT_BITS)
        found = rules.candidates(rule, patterns.units, bits, rng)
        memories = map(with_matrix, progress_bar("Trying weights", iterable=found))
        merits = {candidate: _merit(candidate, settings.seed) for candidate in memories}
        if rule == "denoising" and surest_first:
            wide = with_matrix(rules.wide_margins(patterns.units, bits))
            merits[wide] = _merit(wide, settings.seed) + MERIT_NOISE
        return max(merits, key=merits.__getitem__)


def _merit(memory: Hopfield, seed: int) -> float:
    """Every candidate meets the same cues, which are not those of the final report."""
    report = assess(memory, np.random.default_rng([seed, 1]))
    return report.stable.mean() + report.recall.mean()


def _check_size(patterns: Units, needs_matrix: bool) -> None:
    count, units = patterns.shape
    if not 2 <= units <= MAX_UNITS:
        raise InputError(
            f"a pattern has {units:,} values, but a memory takes from 2 to {MAX_UNITS:,}; "
            "give one pattern a row, or smaller pictures"
        )
    if count > (most := min(MAX_PATTERNS, MAX_STORED_BITS // units)):
        raise InputError(
            f"there are {count:,} patterns, but a memory of {units:,} units takes at most "
            f"{most:,}; give only those that it is to store"
        )
    if needs_matrix and units > MAX_MATRIX_UNITS:
        raise InputError(
            f"a weight matrix takes at most {MAX_MATRIX_UNITS:,} units, not {units:,}; "
            "use the dense rule or smaller patterns"
        )


def _own_weights(given: Any, units: int, bits: int) -> rules.Weights:
    weights = as_matrix(as_table(given).frame).astype(np.float64)
    if weights.shape != (units, units):
        raise InputError(
            f"the weights are {weights.shape[0]:,} by {weights.shape[1]:,}, but patterns of "
            f"{units:,} units need {units:,} by {units:,}"
        )

    def refuse(wrong: Any, reason: str) -> None:
        if wrong.any():
            i, j = np.argwhere(wrong)[0]
            mirror = f" and W[{j}, {i}] is {weights[j, i]:.9g}" * int(i != j)
            raise InputError(f"{reason}: W[{i}, {j}] is {weights[i, j]:.9g}{mirror}")

    refuse(~np.isfinite(weights), "every weight must be a finite number")
    tolerance = 1e-7 * np.abs(weights).max()
    refuse(
        np.abs(weights - weights.T) > tolerance,
        "the weights are not symmetric, so recall might never settle (try (W + W.T) / 2)",
    )
    refuse(
        np.abs(weights * np.eye(units)) > tolerance,
        "the weights' diagonal is not zero, as it must be since no unit feeds itself",
    )
    if rules.fits(weights, bits):
        return rules.symmetric(weights).astype(np.int16)
    log.info("The weights are scaled and rounded to %d bits.", bits)
    return rules.rounded(rules.symmetric(weights), bits)

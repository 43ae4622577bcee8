"""From the user's pictures to what the trainer takes."""

import numpy as np
from numpy.typing import NDArray

from gatewood.kinds.picture import Settings
from gatewood.kinds.picture.sizing import fit as fit
from gatewood.kinds.picture.sizing import shrink as shrink
from gatewood.models.data.table import Table
from gatewood.models.examples import held_out_split
from gatewood.models.picture.examples import PictureExamples, read_examples
from gatewood.models.picture.levels import BYTES
from gatewood.models.picture.reading import is_flat
from gatewood.models.progress import log
from gatewood.models.roles import Roles


def split(table: Table, settings: Settings) -> tuple[Table, Table, str]:
    # A part of the rows might suggest another label, or another size.
    rows, settings.target, examples = _read(table, settings)
    settings.task = "classify"
    if examples.source.scales or is_flat(table):
        settings.image = examples.pictures.shape[1:3]
    training, held, method, _ = held_out_split(examples.splitter, settings.seed)
    return table.take(rows[training]), table.take(rows[held]), method


def prepare(table: Table, settings: Settings) -> PictureExamples:
    _, label, examples = _read(table, settings)
    (count, height, width, bands), source = examples.pictures.shape, examples.source
    log.info(
        "Taking %s %s pictures of %d classes, %s %d x %d.",
        f"{count:,}",
        "grey" if bands == 1 else "colour",
        len(examples.classes),
        "scaled to" if source.scales else "each",
        height,
        width,
    )
    if label != table.target:
        log.info("The label is the column %r.", label)
    if source.levels != BYTES:
        log.info("The core takes 0 for a pixel of %g, and 255 for one of %g.", *source.levels)
    return examples


def _read(table: Table, settings: Settings) -> tuple[NDArray[np.intp], str, PictureExamples]:
    roles = Roles(ignore=settings.ignore, group=settings.group)
    rows, label, examples = read_examples(
        table, settings.target, settings.task, settings.image, roles
    )
    if not settings.image and (examples.source.scales or is_flat(table)):
        guess = "Flat rows are assumed to be" if is_flat(table) else "Pictures are scaled to"
        log.info(
            "%s %d x %d; --image HxW gives another size.", guess, *examples.pictures.shape[1:3]
        )
    return rows, label, examples

"""The steps that are the same for every kind that learns a table's target."""

from gatewood.kinds.settings import Question
from gatewood.models.data.columns import find_target
from gatewood.models.data.table import Table
from gatewood.models.examples import Examples, hold_out, read_examples


def split(table: Table, settings: Question) -> tuple[Table, Table, str]:
    target = find_target(table, settings.target)
    return hold_out(table, target, settings.seed, settings.task, settings.roles)


def prepare(table: Table, settings: Question) -> Examples:
    image = getattr(settings, "image", None)
    return read_examples(table, settings.target, settings.task, image, settings.roles)

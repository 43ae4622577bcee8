"""The steps that are the same for every kind that learns a table's target."""

from gatewood.kinds.settings import Question
from gatewood.models.data.columns import split_target
from gatewood.models.data.table import Table
from gatewood.models.examples import Examples, hold_out, read_examples


def split(table: Table, settings: Question) -> tuple[Table, Table, str]:
    target = str(split_target(table, settings.target)[1].name)
    return hold_out(table, target, settings.seed, settings.task, settings.roles)


def prepare(table: Table, settings: Question) -> Examples:
    image = getattr(settings, "image", None)
    return read_examples(table, settings.target, settings.task, image, settings.roles)

"""The steps that are the same for every kind that learns a table's target."""

from gatewood.kinds.settings import Question
from gatewood.models.data.table import Table
from gatewood.models.errors import InputError
from gatewood.models.examples import Examples, hold_out, read_examples


def split(table: Table, settings: Question) -> tuple[Table, Table, str]:
    return hold_out(table, _target(table, settings), settings.seed, settings.task, settings.roles)


def prepare(table: Table, settings: Question) -> Examples:
    image = getattr(settings, "image", None)
    return read_examples(table, _target(table, settings), settings.task, image, settings.roles)


def _target(table: Table, settings: Question) -> str:
    if table.picture_shape and not (settings.target or table.target):
        raise InputError(
            "the pictures have no labels; put each class in a subfolder, start each file's name "
            "with its class as in cat.1.png, or store them in a memory with `train hopfield` or "
            "`deploy --kind hopfield`"
        )
    return settings.target or table.target or table.frame.columns[-1]

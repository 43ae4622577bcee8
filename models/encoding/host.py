"""Saying what arithmetic a core leaves to its host."""

from collections import Counter
from collections.abc import Sequence

from gatewood.models.encoding.fields import CategoryField, Field, NumericField, RawField


def host_work(fields: Sequence[Field]) -> str:
    if isinstance(fields[0], RawField):
        return "The core takes each column's raw word, so the host does no arithmetic on a row."
    jobs = "; ".join(
        f"{count:,} {'field' if count == 1 else 'fields'} by {job}"
        for job, count in Counter(map(_job, fields)).most_common()
    )
    return (
        "The core takes codes, not the columns' own values. The host must work them out for each "
        f"row, as the manifest's fields say: {jobs}. The core's size does not include that. "
        "A model that is trained with --inputs takes raw words instead."
    )


def _job(field: Field) -> str:
    if isinstance(field, NumericField):
        if field.scale == 1:
            return "subtracting, rounding down and clipping"
        return "subtracting, multiplying, rounding down and clipping"
    return "looking up a category" if isinstance(field, CategoryField) else "searching thresholds"

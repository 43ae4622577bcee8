"""The setting that declares the words which a core takes."""

from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Annotated, Any

from gatewood.models.settings import Option, declared

if TYPE_CHECKING:
    from gatewood.models.encoding.raw import Declaration


@declared
class RawInputs:
    _: KW_ONLY
    inputs: Annotated[
        str | dict[Any, str] | None,
        Option(
            "the integers that the core takes: int16 for every column, or "
            "COLUMN=uint12,COLUMN=int16*0.001, where a word times its step is the column's value",
            "WORDS",
            wanted="words such as 'int16' or 'x=uint12,y=int16*0.001'",
        ),
    ] = None

    @property
    def declaration(self) -> "Declaration | None":
        # `--help` loads this module, and NumPy is slow to import.
        from gatewood.models.encoding.raw import Declaration

        return None if self.inputs is None else Declaration.parse(self.inputs)

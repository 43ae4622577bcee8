"""Reading and checking the TOML files that describe boards and sensors."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field, ValidationError

from gatewood.models.errors import InputError

Record = TypeVar("Record")


def text(wanted: str, pattern: str) -> Any:
    """A description, here `wanted`, ends the sentence "KEY must be"."""
    return Field(pattern=f"^({pattern})$", description=wanted)


def whole(low: int, high: int) -> Any:
    wanted = f"a whole number from {low:,} to {high:,}"
    return Field(strict=True, ge=low, le=high, description=wanted)


Flag = Annotated[bool, Field(strict=True, description="true or false")]
Text = Annotated[str, Field(description="text")]
Texts = Annotated[tuple[str, ...], Field(description="a list in which each item is text")]


@dataclass(frozen=True)
class Catalogue(Generic[Record]):
    """Files whose keys are the fields of a pydantic dataclass. `folder` has those built in."""

    record: type[Record]
    folder: Path

    @property
    def noun(self) -> str:
        return self.record.__name__.lower()

    def names(self) -> list[str]:
        return sorted(file.stem for file in self.folder.glob("*.toml"))

    def load(self, name_or_path: str | Path) -> Record:
        """A built-in one by its name, or any by its file."""
        built_in = name_or_path in self.names()
        path = self.folder / f"{name_or_path}.toml" if built_in else Path(name_or_path)
        if not path.is_file():
            raise InputError(
                f"there is no {self.noun} or {self.noun} file {str(name_or_path)!r}; "
                f"name your own .toml file or one of {', '.join(self.names())}"
            )
        return self.make(path.stem, self._read(path), origin=path)

    def make(self, name: str, keys: dict[str, Any], *, origin: Path) -> Record:
        """Check the keys that were read from the file `origin`, and make a record of them."""
        keys = {"name": name, **keys}
        try:
            return self.record(**keys)
        except ValidationError as error:
            raise InputError(f"{origin}{self._cause(error, keys)}") from None

    def _read(self, path: Path) -> dict[str, Any]:
        try:
            keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{path} is not a TOML {self.noun} file: {error}") from error
        if "extends" not in keys:
            return keys
        base = keys.pop("extends")
        if base not in self.names():
            known = ", ".join(self.names())
            raise InputError(f"{path}: extends must be one of {known}, not {base!r}")
        return self._read(self.folder / f"{base}.toml") | keys

    def _cause(self, error: ValidationError, keys: dict[str, Any]) -> str:
        if not error.errors()[0]["loc"]:
            # Each key is right by itself, and the record's `__post_init__` has refused the whole.
            return f": {error.errors()[0]['ctx']['error']}"
        known = self.record.__pydantic_fields__  # type: ignore[attr-defined]
        faulty = [str(fault["loc"][0]) for fault in error.errors()]
        key = next((key for key in faulty if key in keys), None)
        if key is None:
            return f" lacks {', '.join(faulty)}; a {self.noun} file must give each"
        if key in known:
            return f": {key} must be {known[key].description}, not {keys[key]!r}"
        return f": unknown key {key!r}; the keys are {', '.join(known)}"

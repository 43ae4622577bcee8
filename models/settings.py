"""Declaring a setting once, for the command line, the estimators and the check of its value.

A group of settings is a dataclass whose fields are `Annotated` with any limits and an `Option`.
`gatewood --help` reads them, so no module of settings imports anything heavy.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, dataclass_transform, get_args

from annotated_types import Interval

from gatewood.models.errors import InputError

Group = TypeVar("Group")


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    parse: Callable[[str], Any] | None = None
    """From the command line's text, where the type is not enough to go by."""
    wanted: str = ""
    """What a right value is, where neither its choices nor its `Interval` say."""
    lone: type | tuple[()] = ()
    """One value of this type stands for a list of one."""


class Setting(NamedTuple):
    name: str
    annotation: Any
    default: Any
    option: Option

    @property
    def kind(self) -> Any:
        """The type, less its limits and None."""
        declared = get_args(self.annotation)[0]
        return get_args(declared)[0] if type(None) in get_args(declared) else declared

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if getattr(self.kind, "__origin__", None) is Literal else ()

    @property
    def help(self) -> str:
        unsaid = self.default in (None, ()) or self.default is False
        return self.option.help + ("" if unsaid else f" (default: {self.default})")


@dataclass_transform(eq_default=False)
def declared(group: type[Group]) -> type[Group]:
    """An estimator inherits its parameters from such groups, and keeps scikit-learn's `repr`."""
    return dataclass(eq=False, repr=False)(group)


def settings_of(group: Any) -> Iterator[Setting]:
    for field in fields(group):
        if isinstance(option := getattr(field.type, "__metadata__", [None])[-1], Option):
            yield Setting(field.name, field.type, field.default, option)


def checked(group: Any) -> Any:
    """A copy in which each value has its declared type, and is within its limits."""
    values = {
        setting.name: _valid(setting, value)
        for setting in settings_of(group)
        if (value := getattr(group, setting.name)) is not setting.default
    }
    return replace(group, **values)


def _valid(setting: Setting, value: Any) -> Any:
    name, option = setting.name, setting.option
    try:
        return _validator(setting.annotation)((value,) if isinstance(value, option.lone) else value)
    except ValueError as error:
        if choices := ", ".join(setting.choices):
            raise InputError(f"there is no {name} {value!r}; choose from {choices}") from error
        wanted = option.wanted or _range(setting) or "true or false"
        raise InputError(f"{name} is {value!r}; give {wanted}") from error


@cache
def _validator(annotation: Any) -> Callable[[Any], Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(annotation).validate_python


def _range(setting: Setting) -> str:
    for limits in get_args(setting.annotation):
        if isinstance(limits, Interval):
            words = {"ge": "from", "gt": "above", "le": "to", "lt": "and below"}
            ends = [(word, getattr(limits, end)) for end, word in words.items()]
            said = " ".join(f"{word} {limit:,}" for word, limit in ends if limit is not None)
            return f"a {'whole ' * (setting.kind is int)}number {said}"
    return ""


def listed_in(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def sides_in(text: str) -> list[str]:
    return text.lower().split("x")


@declared
class Seeded:
    seed: Annotated[int, Interval(ge=0, le=2**64 - 1), Option("of all random choices", "N")] = 0

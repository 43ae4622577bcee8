"""All that the front end knows of each kind of model. A folder here is a kind, found by its name.

Its `__init__.py` declares the settings and `KIND`. The rest is slow to import, and loads on use:
`fit.py` has `prepare`, `split`, `fit` and `shrink`; `report.py` has `describe` and the class
`Trial`, for the template `report.j2`; and `estimator.py` is for scikit-learn.
"""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, Protocol, cast

from gatewood.models.errors import InputError
from gatewood.models.settings import checked, settings_of

if TYPE_CHECKING:
    from gatewood.models.data.table import Table
    from gatewood.rtl.core import CoreOptions


class Training(Protocol):
    def split(self, table: "Table", settings: Any) -> tuple["Table", "Table", str]:
        """Rows to learn from, rows to test on, and how they were parted, as a phrase."""

    def prepare(self, table: "Table", settings: Any) -> Any:
        """What `fit` learns from. It serves for a model of any size."""

    def fit(self, data: Any, settings: Any, options: "CoreOptions") -> Any:
        """A model whose core, built with `options`, fits their board."""

    def shrink(self, model: Any, settings: Any, options: "CoreOptions") -> dict[str, Any]:
        """The changes to `settings` that give a smaller model; none if it is the least."""


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str
    summary: str
    settings: type
    size: str
    """The setting that trades size for accuracy."""
    sizes: tuple[Any, ...]
    """The values of it that `sweep` tries by default."""
    advice: str
    """What to try if the model is no better than a constant answer."""
    test_rows: str = "held-out rows"
    """What to call the rows that `split` gives for the test."""
    engines: str = ""
    """If it is trained for the engine `logic` or `stored`, the help of that option."""
    is_pipelined: bool = False
    """Whether its size depends on `optimize`, so that `train` and `sweep` take that too."""
    pictures: tuple[str, ...] = ()
    """The files that `write_pictures` in its `report.py` draws of a model, if any."""

    @property
    def training(self) -> Training:
        return cast(Training, import_module(f"{__name__}.{self.name}.fit"))

    @property
    def report(self) -> Any:
        return import_module(f"{__name__}.{self.name}.report")

    def read(self, data: Path | str, settings: Any) -> "Table":
        """The rows to train on."""
        from gatewood.models.data.read import read_table

        return read_table(data, "train", self.name, getattr(settings, "ignore", ()))

    def configure(self, **given: Any) -> Any:
        """Checked settings. Those that are None take their defaults."""
        given = {name: value for name, value in given.items() if value is not None}
        known = {setting.name for setting in settings_of(self.settings)}
        if unknown := sorted(given.keys() - known):
            option = unknown[0].replace("_", "-")
            raise InputError(f"a model of the kind {self.name} has no {option}; omit --{option}")
        return checked(self.settings(**given))


@cache
def kinds() -> dict[str, Kind]:
    names = [name for _, name, is_folder in iter_modules(__path__) if is_folder]
    return {name: import_module(f"{__name__}.{name}").KIND for name in names}


def kind_named(name: str) -> Kind:
    if name not in kinds():
        raise InputError(f"there is no kind {name!r}; choose from {', '.join(kinds())}")
    return kinds()[name]


def files_in(settings: Any) -> list[Path]:
    """Those that the settings name, which are inputs of training."""
    return [value for value in vars(settings).values() if isinstance(value, Path)]

"""Holding sliding trees to a budget: by plan while they train, and then by synthesis."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from gatewood.flows.size import LARGEST_DEFAULT
from gatewood.kinds.settings import DEFAULT_LUTS, SHRINKAGE, Budget
from gatewood.kinds.size import counted_luts
from gatewood.models.model import Model
from gatewood.models.progress import log
from gatewood.rtl.core import CoreOptions

Planned = TypeVar("Planned", bound=Model)
SMALLEST_RETRY = 200


class Allowance(Generic[Planned]):
    """`luts` is what a model's plan may take. It falls if synthesis finds the plan too low."""

    def __init__(
        self, settings: Budget, options: CoreOptions, needs: Callable[[Planned, CoreOptions], Any]
    ) -> None:
        self._options, self._needs = options, needs
        self._confirms = settings.confirm and (settings.luts or not options.board)
        self._budget = settings.luts or (LARGEST_DEFAULT if options.board else DEFAULT_LUTS)
        self.luts = self._budget

    def confirmed(self, model: Planned, trim: Callable[[], Planned]) -> tuple[Planned, str]:
        """A model within the budget, and its size in words. `trim` gives one within `luts`."""
        if not self._confirms:
            return model, f"about {self._needs(model, self._options).luts:,}"
        while True:
            log.info("Confirming the size by synthesis.")
            if (counted := counted_luts(model, self._options)) <= self._budget:
                return model, f"{counted:,}"
            # Synthesis is a little different each time, so aim a little lower than it asks.
            excess = counted - self._budget + self._budget // 250
            self.luts = self._needs(model, self._options).luts - excess
            model = trim()


def fewer_luts(planned: int) -> dict[str, Any]:
    """The settings to try after a core of so many could not be built; none if it is the least."""
    luts = int(SHRINKAGE * planned)
    return {"luts": luts} if luts >= SMALLEST_RETRY else {}

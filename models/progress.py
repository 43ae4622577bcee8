"""Messages and progress bars. Both go to standard error, and only where logging asks for them."""

import logging
import warnings
from typing import Any

from tqdm import tqdm

from gatewood.models.errors import GatewoodWarning

log = logging.getLogger("gatewood")


def warn(message: str) -> None:
    """For what a Python user must see too, though they have set up no logging."""
    warnings.warn(message, GatewoodWarning, stacklevel=2)


def progress_bar(description: str, total: int | None = None, **options: Any) -> tqdm:
    """A bar that shows on a terminal while the `gatewood` logger is at INFO or below."""
    hidden = None if log.isEnabledFor(logging.INFO) else True
    return tqdm(desc=description, total=total, disable=hidden, leave=False, **options)

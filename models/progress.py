"""Messages and progress bars. Both go to standard error, and only where logging asks for them."""

import logging
from typing import Any

from tqdm import tqdm

log = logging.getLogger("gatewood")


def progress_bar(description: str, total: int | None = None, **options: Any) -> tqdm:
    """A bar that shows on a terminal while the `gatewood` logger is at INFO or below."""
    hidden = None if log.isEnabledFor(logging.INFO) else True
    return tqdm(desc=description, total=total, disable=hidden, leave=False, **options)

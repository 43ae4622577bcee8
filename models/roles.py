"""What the user says of some columns, where training would otherwise go by their values."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gatewood.models.encoding.raw import Declaration


@dataclass(frozen=True)
class Roles:
    ignore: tuple[str, ...] = ()
    """Columns to leave out."""
    use: tuple[str, ...] = ()
    """Columns to learn from, even if they look like a clock or an identifier."""
    group: str | None = None
    """The column that names each row's person, recording or batch. It is never a feature."""
    declaration: "Declaration | None" = None
    """The raw words that the core is to take."""


NO_ROLES = Roles()

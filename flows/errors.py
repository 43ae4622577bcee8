"""The failures of a build."""

from gatewood.models.errors import GatewoodError


class FitError(GatewoodError):
    """The design is too large or too slow for the board. A smaller model may succeed."""


class ToolError(GatewoodError):
    """A tool is missing, or failed for a reason that a smaller model would not mend."""


class MismatchError(GatewoodError):
    """The circuit does not do what the golden model does."""

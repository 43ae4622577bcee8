"""The failures that a user can mend. The command line prints them without a traceback."""


class GatewoodError(Exception):
    """A failure whose message gives the cause and the remedy."""


class GatewoodWarning(UserWarning):
    """Something in the data was left out or had to be guessed."""


class InputError(GatewoodError, ValueError):
    """Data, a model file or an option that cannot be used."""


class NoRoomError(GatewoodError, OSError):
    """A disk, a quota or a limit on the size of files has no room for what is being written."""

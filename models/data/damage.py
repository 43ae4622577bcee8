"""Messages for files that cannot be read."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

import pyarrow as pa
from python_calamine import CalamineError

from gatewood.models.errors import InputError

_DAMAGE = (BadZipFile, EOFError, KeyError, CalamineError, ValueError, pa.ArrowException, zlib.error)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn whatever a library makes of a bad file into a message that names the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except UnicodeError as error:
        raise InputError(f"{path} mixes encodings; save it again as UTF-8") from error
    except MemoryError as error:
        raise InputError(f"{path} does not fit in memory; use a part of it") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is not what its name says ({error}); save or copy it again"
        ) from error

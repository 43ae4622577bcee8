"""Writing outputs so that a failure, a full disk or Ctrl-C leaves the earlier ones whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gatewood.models.errors import InputError


def check_output_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the output")


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` only if the block succeeds.

    Files in `folder` that have other names are left alone.
    """
    check_output_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".gatewood-", dir=folder) as name:
        stage = Path(name)
        yield stage
        for file in sorted(path for path in stage.rglob("*") if path.is_file()):
            destination = folder / file.relative_to(stage)
            destination.parent.mkdir(parents=True, exist_ok=True)
            file.replace(destination)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content` whole, or not at all."""
    with staged_folder(path.parent) as stage:
        (stage / path.name).write_bytes(content)

"""Writing outputs: never over the user's own files, and whole or not at all.

Each check is quick, so callers make it before their work. `inputs` are whatever the work reads.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from errno import EDQUOT, EFBIG, ENOSPC
from pathlib import Path
from tempfile import TemporaryDirectory

from gatewood.models.errors import InputError, NoRoomError
from gatewood.models.ownership import CHECKSUMS, Ownership, is_model

Inputs = Iterable[str | Path | None]
_NUMBERED_PICTURE = re.compile(r"\d{4,}\.png")


def check_output_file(path: str | Path, inputs: Inputs = ()) -> None:
    """For a file that the user names. It may exist already, but not as an input."""
    path = Path(path)
    with _explained(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file for the output")
        _check_replaceable([path], inputs)
        _check_writable(path.parent)


def check_output_folder(folder: str | Path, names: Iterable[str] = (), inputs: Inputs = ()) -> None:
    """For files that Gatewood names. Any that exists must be as Gatewood wrote it."""
    folder = Path(folder)
    with _explained(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file; name a folder for the output")
        names = list(names)
        _check_replaceable([folder / name for name in names], inputs)
        # Only the new pictures can tell whether numbered ones are earlier answers.
        _check_owned(folder, [name for name in names if not _NUMBERED_PICTURE.fullmatch(name)])
        _check_writable(folder)


@contextmanager
def staged_folder(
    folder: str | Path, names: Iterable[str] = (), inputs: Inputs = (), stale: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` only if the block succeeds.

    `names` are checked first, and all that was written at the end. Those of the `stale` files
    that were not written again are removed, if they are Gatewood's. Others are left alone.
    """
    folder, inputs = Path(folder), list(inputs)
    check_output_folder(folder, names, inputs)
    with replacing_files(folder) as stage:
        yield stage
        written = [file.relative_to(stage).as_posix() for file in _files(stage)]
        _check_replaceable([folder / name for name in written], inputs)
        _check_owned(folder, [name for name in written if not _is_repeat(name, stage, folder)])
        ownership = Ownership(folder)
        stale = [name for name in stale if name not in written and ownership.holds(name)]
        ownership.record(stage, written)
    for name in stale:
        (folder / name).unlink()


@contextmanager
def staged_file(path: str | Path) -> Iterator[Path]:
    """Yield a path whose file takes the place of `path` only if the block succeeds."""
    path = Path(path)
    check_output_file(path)
    with replacing_files(path.parent) as stage:
        yield stage / path.name
        # A page written into a build's folder must not pass for the user's own at the next build.
        if path.suffix == ".html" and (path.parent / CHECKSUMS).exists():
            Ownership(path.parent).record(stage, [path.name])


def write_atomically(path: str | Path, content: bytes) -> None:
    with staged_file(path) as file:
        file.write_bytes(content)


@contextmanager
def replacing_files(folder: Path) -> Iterator[Path]:
    """As `staged_folder`, with no care for what is replaced: for Gatewood's own caches."""
    folder.mkdir(parents=True, exist_ok=True)
    with (
        needing_room(f"make room in {folder}, or name another output"),
        TemporaryDirectory(prefix=".gatewood-", dir=folder) as name,
    ):
        stage = Path(name)
        yield stage
        try:
            _move_files(stage, folder)
        except KeyboardInterrupt:
            # Some files may be new already, and a mixture of old and new is of no use.
            _move_files(stage, folder)
            raise


@contextmanager
def needing_room(remedy: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (ENOSPC, EDQUOT, EFBIG):
            raise
        raise NoRoomError(f"{error.strerror}; {remedy}") from error


@contextmanager
def _explained(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}; name another output") from error


def _check_writable(folder: Path) -> None:
    """Only trying can tell: permissions say nothing of a read-only disk."""
    nearest = next(path for path in [folder, *folder.absolute().parents] if os.path.lexists(path))
    TemporaryDirectory(prefix=".gatewood-", dir=nearest).cleanup()


def _check_replaceable(outputs: list[Path], inputs: Inputs) -> None:
    existing = {_identity(output): output for output in outputs if output.exists()}
    for output in existing.values():
        if not output.is_file():
            raise InputError(f"{output} is not an ordinary file; name another output")
        if not os.access(output, os.W_OK):
            raise InputError(f"{output} is read-only; name another output")
    for source in filter(None, inputs if existing else ()):
        for file in _files_read(Path(source)):
            if file.exists() and _identity(file) in existing:
                raise InputError(
                    f"{existing[_identity(file)]} is an input, which the output would replace; "
                    "name another output"
                )


def _check_owned(folder: Path, names: list[str]) -> None:
    ownership = Ownership(folder)
    for name in names:
        if os.path.lexists(folder / name) and not ownership.holds(name):
            raise InputError(
                f"{folder / name} was not written by Gatewood, or has been changed since, and the "
                "output would replace it; move it away, or name another folder"
            )


def _is_repeat(name: str, stage: Path, folder: Path) -> bool:
    """Release 0.2.0 left no mark on its numbered pictures, but the same one again loses nothing."""
    old = folder / name
    numbered = _NUMBERED_PICTURE.fullmatch(name) and old.is_file()
    return bool(numbered) and old.read_bytes() == (stage / name).read_bytes()


def _files_read(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        # Also the workbook of `book.xlsx#Sheet`, and the labels beside an IDX file of images.
        name = source.name
        books = [name[: mark.start()] for mark in re.finditer(r"(?<=.)#", name)]
        labels = re.sub(r"images(.idx)\d", r"labels\g<1>1", name).replace("images", "labels")
        others = books if not source.exists() else [labels] if "idx" in name else []
        yield from (source.parent / other for other in [name, *others])
        return
    ownership = Ownership(source)
    for entry in source.iterdir():
        if entry.is_dir():
            yield from _files_read(entry)
        elif entry.is_file() and entry.suffix not in (".html", ".vcd") and not is_model(entry):
            # Of the outputs that may be kept among data, only pictures are read with it.
            yield from [entry] if entry.suffix == ".png" or not ownership.holds(entry.name) else []


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _move_files(stage: Path, folder: Path) -> None:
    moves = {file: folder / file.relative_to(stage) for file in _files(stage)}
    for file, destination in moves.items():
        destination.parent.mkdir(parents=True, exist_ok=True)
        if destination.exists():
            shutil.copymode(destination, file)
    for file, destination in moves.items():
        file.replace(destination)

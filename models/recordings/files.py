"""From a file or a folder to recordings."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gatewood.models.data.arrays import read_npy
from gatewood.models.data.columns import listed
from gatewood.models.data.damage import explained
from gatewood.models.data.pictures import visible_files
from gatewood.models.data.table import SIGNAL_KIND, Table
from gatewood.models.data.workbook import WORKBOOK_SUFFIXES
from gatewood.models.errors import InputError
from gatewood.models.progress import progress_bar, warn
from gatewood.models.recordings import exports
from gatewood.models.recordings.recording import Recording, Recordings, by_time, holding

SOUND_SUFFIXES = {".aif", ".aiff", ".flac", ".mp3", ".ogg", ".wav"}
OWN_SUFFIXES = {".cbor", ".json", ".ts", *SOUND_SUFFIXES}
"""Those of recordings, and never of tables."""
_PAIRED = [".ts", ".tsv", ".txt", ".arff", ".csv"]
"""An archive has each set in several of these forms. The first is the best."""
SUFFIXES = {
    *(".dat", ".data", ".gz", ".log", ".npy", ".parquet", ".pq"),
    *(*_PAIRED, *OWN_SUFFIXES, *WORKBOOK_SUFFIXES),
}
_NOTES = re.compile(r"(?i)(read_?me|licen[cs]e|notes)\b.*|.*\.(md|labels)|thumbs\.db|desktop\.ini")


def read_recordings(path: Path, read_log: Callable[[Path], Table]) -> Recordings:
    """`read_log` gives the table in a file."""
    if not path.is_dir():
        return holding(_read_file(path, path.name, read_log))
    files = [file for file in visible_files(path) if not _NOTES.fullmatch(file.name)]
    others = [file.name for file in files if file.suffix.lower() not in SUFFIXES]
    if len(others) == len(files):
        raise InputError("the folder holds no recordings, such as CSV or WAV files")
    if others:
        warn(f"Skipping what is not a recording: {listed(others, 3)}")
    labels, recordings = exports.indexed_labels(path), []
    for file in progress_bar("Reading", iterable=files, unit="file"):
        if file.suffix.lower() in SUFFIXES:
            name = file.relative_to(path).as_posix()
            with explained(Path(name)):
                found = _read_file(file, name, read_log)
            recordings += [replace(each, label=labels.get(file, each.label)) for each in found]
    return holding(recordings)


def paired_parts(path: Path) -> dict[str, Path]:
    """`Name_TRAIN` and `Name_TEST`, or `train` and `test`, in a folder or beside the first."""
    pairs = []
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        found = re.fullmatch(r"(.*_)TRAIN|train", file.stem)
        if found and file.suffix.lower() in _PAIRED:
            test = file.with_stem(f"{found[1]}TEST" if found[1] else "test")
            pairs += [{"train": file, "test": test}] * test.is_file()
    pairs.sort(key=lambda p: (len(p["train"].stem), _PAIRED.index(p["train"].suffix.lower())))
    # The archives also keep each channel apart, as NameDimension1_TRAIN.
    sets = {re.sub(r"Dimension\d+", "", pair["train"].stem) for pair in pairs}
    if len(sets) > 1:
        raise InputError(f"the folder holds several data sets, {listed(sorted(sets))}; name one")
    return pairs[0] if pairs else {}


def _read_file(path: Path, name: str, read_log: Callable[[Path], Table]) -> list[Recording]:
    suffix = path.suffix.lower()
    if suffix in SOUND_SUFFIXES:
        # Only sounds need the library.
        from gatewood.models.recordings.sound import Sound

        found = [Recording(sound := Sound.open(path), rate=sound.rate)]
    elif suffix == ".cbor":
        raise InputError("CBOR cannot be read; have Edge Impulse export these as JSON or CSV")
    elif suffix == ".json":
        found = [exports.read_json(path)]
    elif exports.is_uea(path):
        found = exports.read_uea(path)
    elif suffix == ".npy":
        array = read_npy(path, False, SIGNAL_KIND).originals
        assert array is not None
        rows = array if array.ndim == 3 else [by_time(array)]
        found = [Recording(row, is_row=array.ndim == 3) for row in rows]
    else:
        found = [Recording(read_log(path))]
    if not found:
        raise InputError("the file holds no recordings")
    return [replace(each, path=path.absolute(), name=name) for each in found]

"""The labels and the people that files' and folders' names give."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from gatewood.models.data.columns import listed
from gatewood.models.data.pictures import classes_in_names
from gatewood.models.errors import InputError

PEOPLE = r"person|subject|subj|user|participant|volunteer|patient|speaker"
_NUMBERED_PERSON = re.compile(rf"(?i)(?<![a-z])(?:{PEOPLE})[-_ ]?0*(\d+)[-_ ./]?")


def person_in(name: str) -> str | None:
    """As in `user01/walk.csv` or `walk_person2.csv`."""
    found = _NUMBERED_PERSON.search(name)
    return found[1] if found else None


def labels_in_names(names: Sequence[str]) -> list[str]:
    """Each file's: its folder, else the start of `label.name.csv`, else its name less a number."""
    labels = _labels([_impersonal(name) for name in names])
    # Files that differ only in their people are for telling those apart.
    return labels if len(set(labels)) > 1 and all(labels) else _labels(list(map(_bare, names)))


def likely_labels(path: Path, name: str) -> list[str]:
    """What may be the label of one file, the likeliest first, for a model's classes to settle."""
    *folders, stem = _bare(name).parts
    words = re.split(r"[-_. ()]+|(?<=[^\W\d_])(?=\d+$)", stem)
    spans = [
        "_".join(words[start : start + count])
        for count in range(len(words), 0, -1)
        for start in range(len(words) - count + 1)
    ]
    own = [stem, stem.split(".")[0], _impersonal(stem + path.suffix).name, *spans]
    # 1.wav in the folder 0 is the first take of class 0.
    return [*folders, *([path.parent.name] if not folders else []), *own]


def _bare(name: str) -> PurePosixPath:
    return PurePosixPath(name.removesuffix(".gz")).with_suffix("")


def _impersonal(name: str) -> PurePosixPath:
    return PurePosixPath(_NUMBERED_PERSON.sub("", str(_bare(name))).strip("-_ ./"))


def _labels(paths: list[PurePosixPath]) -> list[str]:
    while all(len(path.parts) > 1 and path.parts[0] == paths[0].parts[0] for path in paths):
        if len({path.parent for path in paths}) == 1 and all(p.name.isdigit() for p in paths):
            break
        paths = [PurePosixPath(*path.parts[1:]) for path in paths]
    loose = [str(path) for path in paths if len(path.parts) <= 1]
    if not loose:
        return [path.parts[0] for path in paths]
    if len(loose) < len(paths):
        raise InputError(
            f"some recordings are in a class's subfolder, but not {listed(loose)}; "
            "move those into one, or out of the folder"
        )
    starts = [stem.split(".")[0] for stem in loose]
    if all("." in stem for stem in loose) and len(set(starts)) > 1:
        return starts
    if all(re.fullmatch(r"\d+_[^\W\d_]+_\d+", stem) for stem in loose):
        number, word, _ = zip(*(stem.split("_") for stem in loose), strict=True)
        if 1 < len(set(number)) <= len(loose) / 2 and len(set(word)) > 1:
            raise InputError(
                f"in names such as {loose[0]!r}, the label may be {number[0]!r} or {word[0]!r}; "
                "put each class in a subfolder"
            )
    unnumbered = [re.sub(r"[-_ ]*\(?\d+\)?$", "", stem) for stem in loose]
    is_numbered = all(unnumbered) and 1 < len(set(unnumbered)) < len(loose)
    return classes_in_names([Path(f"{stem}.csv") for stem in loose]) or (
        unnumbered if is_numbered else loose
    )

"""The C header with which a microcontroller packs a model's rows and asks a board about them."""

import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from gatewood.boards import protocol
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.raw import Word
from gatewood.models.encoding.words import byte_count
from gatewood.models.model import Model
from gatewood.models.modelfile import fingerprint
from gatewood.rtl.core import Core
from gatewood.rtl.link.loading import design_crc, load_bytes
from gatewood.rtl.link.pace import answer_bytes

PREFIX = "gatewood"
HEADER = f"{PREFIX}.h"
SPARE_ANSWER_BYTES = 4
"""A reloadable build of the same model may send a quantity in more bytes."""
UNKNOWN = 2
"""A memory's code for a unit that the cue leaves open."""


class _Row(NamedTuple):
    """A row in C: `parts` times `part_values` values, of which each part's give the same fields."""

    meaning: str
    type: str
    fields: list[tuple[Any, ...]]
    """As the template's struct has them."""
    part_values: int
    parts: int = 1
    columns: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    categories: tuple[Any, ...] = ()


def write_header(core: Core, folder: Path, name: str = PREFIX) -> Path:
    """Write `name`.h, in which the model's own identifiers begin with `name`."""
    model, layout = core.model, core.model.word_layout()
    classes = layout.get("classes") or layout.get("labels") or []
    if "grid" in layout and not classes:
        classes = range(np.prod(layout["grid"]))
    order = layout.get("unit_order", [])
    templates = Environment(
        loader=PackageLoader(__package__, ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"text": _text, "number": _number}
    source = templates.get_template("model.h.j2").render(
        name=name,
        protocol=protocol,
        kind=model.kind,
        hash=protocol.short_hash(fingerprint(model)),
        layout=layout,
        row=_row(model, layout),
        word_bits=model.input_bits,
        answer_bytes=byte_count(model.output_bits),
        answer_room=answer_bytes(core) + SPARE_ANSWER_BYTES,
        classes=classes,
        index_bits=max(1, (len(classes) - 1).bit_length()),
        longest_name=max((len(_utf8(each)) for each in classes), default=0),
        places=np.argsort(order).tolist() if order != sorted(order) else None,
        load=core.capacity and load_bytes(core),
        design=core.capacity and design_crc(core),
    )
    path = folder / f"{name}.h"
    path.write_text(source, "ascii")
    return path


def _row(model: Model, layout: dict[str, Any]) -> _Row:
    if "units" in layout:
        order, meaning = layout["unit_order"], f"Each unit is 0, 1, or {UNKNOWN} if it is unknown."
        if order == sorted(order):
            return _Row(meaning, "int8_t", [(0, 2, 2, 0, UNKNOWN)], 1, len(order))
        return _Row(meaning, "int8_t", [(unit, 2, 2, 0, UNKNOWN) for unit in order], len(order))
    if picture := layout.get("picture"):
        pixel, pixels = 3 if picture["colour"] else 1, picture["height"] * picture["width"]
        meaning = (
            f"A row is {picture['height']} lines of {picture['width']} pixels, from the top left. "
            f"A pixel is {'red, green and blue' if picture['colour'] else 'its grey level'}."
        )
        return _Row(meaning, "uint8_t", [(n, 8, 8, 0, 255) for n in range(pixel)], pixel, pixels)
    if channels := layout.get("channels"):
        names, window = tuple(each["name"] for each in channels), layout["window"]
        words = [Word(each["signed"], each["bits"], each["step"]) for each in channels]
        meaning = f"A row is {window} samples, each of these channels' words:"
        spans = _spans(channels, model.input_bits // window)
        return _raw_row(meaning, names, words, spans, ())._replace(parts=window)
    encoder: Encoder = model.encoder  # type: ignore[attr-defined]
    spans = _spans(layout["fields"], model.input_bits)
    if encoder.is_raw:
        names, meaning = tuple(f.column for f in encoder.fields), "A row has these columns' words:"
        return _raw_row(meaning, names, encoder.words, spans, encoder.identifiers)
    return _coded_row(encoder.columns, layout["fields"], spans)


def _spans(fields: list[dict[str, Any]], bits: int) -> list[int]:
    return np.diff([field["position"] for field in fields], append=bits).tolist()


def _raw_row(
    meaning: str, names: tuple[str, ...], words: list[Word], spans: list[int], unread: Any
) -> _Row:
    """Its type is the narrowest that holds every word."""
    least, most = min(word.low for word in words), max(word.high for word in words)
    kind = np.min_scalar_type(min(least, -most - 1) if least else most)
    fields = [
        (index, span, word.bits, *((0, 0) if name in unread else (_least(word), word.high)))
        for index, (name, word, span) in enumerate(zip(names, words, spans, strict=True))
    ]
    columns = tuple(f"{name}, {word}" for name, word in zip(names, words, strict=True))
    return _Row(meaning, f"{kind.name}_t", fields, len(names), columns=columns)


def _least(word: Word) -> str:
    """C has no literal for the least number of a type."""
    return f"{word.low + 1} - 1" if word.signed else "0"


def _coded_row(columns: tuple[str, ...], layout: list[dict[str, Any]], spans: list[int]) -> _Row:
    places = {column: place for place, column in enumerate(columns)}
    fields: list[tuple[Any, ...]] = []
    numbers: list[float] = []
    categories: list[Any] = []
    for field, span in zip(layout, spans, strict=True):
        listed = field.get("categories") or field.get("thresholds") or ()
        rule = "s" if "scale" in field else "r" if "thresholds" in field else "n"
        if any(isinstance(each, str) for each in listed):
            rule = "i"
        table = categories if rule == "i" else numbers
        limits = field.get("least_code", 0), 2 ** field["width"] - 1, field["missing_code"]
        line = (_number(field.get(key, 0)) for key in ("offset", "scale"))
        run = len(table), len(listed)
        fields.append((places[field["column"]], span, f"'{rule}'", *limits, *run, *line))
        table.extend(listed)
    meaning = "A row has these columns' values. A missing one is NAN."
    texts = tuple(map(_number, numbers or [0]))
    return _Row(meaning, "double", fields, len(columns), 1, columns, texts, tuple(categories))


def _number(value: float) -> str:
    return repr(min(max(float(value), -sys.float_info.max), sys.float_info.max))


def _utf8(value: object) -> bytes:
    return str(value).encode(errors="replace")


def _text(value: object) -> str:
    """As a C string of ASCII that can end no string, line or comment, and holds no trigraph."""
    escaped = re.sub(rb'[^ -~]|["\\?*]', lambda match: b"\\%03o" % match[0][0], _utf8(value))
    return f'"{escaped.decode()}"'

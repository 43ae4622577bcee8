"""A model on its way into a reloadable core: what a board says of its capacity, and a load's bytes.

docs/link.md describes both.
"""

import hashlib
import json
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from gatewood.boards.protocol import HASH_BYTES, MARKER, short_hash
from gatewood.models.encoding import words
from gatewood.models.errors import InputError
from gatewood.models.model import Model
from gatewood.models.modelfile import fingerprint
from gatewood.models.scoring import Scoring
from gatewood.rtl.core import Core, CoreOptions, plan_core
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.tables import Tables, check_fit

_COLUMNS = struct.Struct("<H6s")
"""Heads a description: how many columns the board holds, and the start of their SHA-256."""
IDENTITY_WRITES = _COLUMNS.size + HASH_BYTES
LOADING_FILES = ("writes.hex", "load.bin")


def design_of(core: Core) -> dict[str, Any]:
    """All that a model must be planned for, to run on this core's circuit."""
    model = core.model
    answer = model.answer if isinstance(model, Scoring) else None
    shapes = [(table.name, table.width, table.depth, table.write_bits) for table in core.tables]
    ports = core.input.bits, core.input.beats, core.output.bits, core.output.beats
    design = {
        "kind": model.kind,
        "capacity": dict(sorted((core.capacity or {}).items())),
        "score_bits": answer and answer.score_bits,
        "threshold_bits": core.threshold_bits,
        # The logic behind a threshold has this lead built in.
        "unsure_lead": answer and core.threshold_bits and answer.unsure,
        "layout": zlib.crc32(repr((shapes, ports)).encode()),
    }
    return {name: value for name, value in design.items() if value}


def design_text(core: Core) -> bytes:
    return json.dumps(design_of(core), separators=(",", ":")).encode()


def design_crc(core: Core) -> int:
    return zlib.crc32(design_text(core))


def description(core: Core) -> bytes:
    """Spaces bring the model's hash, which follows in the trailer, to a round address."""
    content = _columns_held(core.tables) + design_text(core)
    return content + b" " * (-(len(content) + len(MARKER)) % HASH_BYTES)


def _columns_held(tables: Tables, count: int | None = None) -> bytes:
    """Of the first `count` columns, or of all."""
    columns = [(page, list(run)) for page, table, run in tables.pages() if table.columns][:count]
    return _COLUMNS.pack(len(columns), hashlib.sha256(repr(columns).encode()).digest())


class Header(NamedTuple):
    """The widths of the fields that go before a page's words, but for the one bit `final`."""

    page: int
    last_index: int
    last_bit: int

    @classmethod
    def of(cls, tables: Tables) -> Self:
        index = max(tables.index_bits, index_bits(IDENTITY_WRITES))
        return cls(tables.page_bits, index, index_bits(max(8, tables.data_bits)))

    def text(self, page: int, run: Sequence[int], width: int, *, final: bool = False) -> str:
        """The header and the words as binary digits, each number's highest first."""
        fields = zip((final, page, len(run) - 1, width - 1), (1, *self), strict=True)
        numbers = [*fields, *((word, width) for word in run)]
        return "".join(f"{number:0{bits}b}" for number, bits in numbers)


def load_bytes(core: Core, held: bytes = b"") -> bytes:
    """The body of a load. `held` is the board's description, if it holds a whole model."""
    tables, header = core.tables, Header.of(core.tables)
    count = _COLUMNS.unpack_from(held)[0] if held else 0
    kept = count if held.startswith(_columns_held(tables, count)) else 0
    skipped = [page for page, table, _ in tables.pages() if table.columns][:kept]
    parts = [
        header.text(page, run, table.write_bits)
        for page, table, run in tables.pages()
        if run and page not in skipped
    ]
    identity = _columns_held(tables) + short_hash(fingerprint(core.model))
    digits = "".join([*parts, header.text(0, identity, 8, final=True)])
    content = words.from_ints([int(digits[::-1], 2)], len(digits)).tobytes()
    return content + struct.pack("<I", zlib.crc32(content))


def write_loading(core: Core, folder: Path) -> dict[str, Any]:
    """Write the model's load, for the write port and for the link. Give the manifest's entries."""
    if not core.capacity:
        return {}
    tables = core.tables
    lines = (f"{address:x} {data:x}\n" for address, data in tables.writes())
    (folder / LOADING_FILES[0]).write_text("".join(lines))
    (folder / LOADING_FILES[1]).write_bytes(load_bytes(core))
    return {
        "capacity": dict(core.capacity),
        "write_address_bits": tables.address_bits,
        "write_data_bits": tables.data_bits,
        "loading": list(LOADING_FILES),
    }


def plan_load(model: Model, described: bytes) -> Core:
    """The core of the board that gave this description, with `model` in it."""
    design = json.loads(described[_COLUMNS.size :])
    check_fit({"kind": model.kind}, design)
    if isinstance(model, Scoring):
        model = model.deciding(scores=False, adjustable=False)
    options = CoreOptions(
        reloadable=True,
        capacity=design["capacity"],
        engine=design["capacity"].get("engine"),
        scores="score_bits" in design,
        adjustable_threshold="threshold_bits" in design,
    )
    core = plan_core(model, options)
    planned, sizes = design_of(core), ("score_bits", "unsure_lead")
    needs, held = ({name: each.get(name, 0) for name in sizes} for each in (planned, design))
    check_fit(needs, held, exact=sizes)
    if planned != design:
        raise InputError(
            "the board's circuit is not the one that this Gatewood plans for the model; "
            "build and flash it afresh"
        )
    return core

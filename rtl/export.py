"""A core as files for the user's own design: its source, its manifest and test vectors."""

import json
from pathlib import Path
from typing import Any

from gatewood.models.files import staged_folder
from gatewood.models.model import Model
from gatewood.models.modelfile import fingerprint
from gatewood.models.words import Words
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, Port, plan_core

TOP = "gatewood_core"
VECTOR_FILES = ("inputs.hex", "expected.hex")


def write_rtl(
    model: Model,
    folder: str | Path,
    options: CoreOptions | None = None,
    vectors: Words | None = None,
) -> dict[str, Any]:
    """Write the core and `manifest.json`, and return the manifest.

    Given input words as `vectors`, also write them and their answers, one beat a line.
    """
    core = plan_core(model, options)
    with staged_folder(Path(folder)) as stage:
        manifest = {
            "top": TOP,
            "sources": [write_verilog(core, TOP, stage).name],
            "vectors": [] if vectors is None else list(VECTOR_FILES),
            "kind": model.kind,
            "model": fingerprint(model),
            "input_bits": core.input.bits,
            "output_bits": core.output.bits,
            "input_beats": core.input.beats,
            "output_beats": core.output.beats,
            "latency": core.latency,
            "interval": core.interval,
            **core.details(),
            **model.word_layout(),
        }
        (stage / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")
        if vectors is not None:
            inputs, expected = (stage / name for name in VECTOR_FILES)
            inputs.write_text(_hex_beats(core.input, vectors))
            expected.write_text(_hex_beats(core.output, model.evaluate(vectors)))
    return manifest


def _hex_beats(port: Port, words: Words) -> str:
    beats = port.pad(words).reshape(-1, port.bits // 8)
    return "".join(beat.tobytes().hex() + "\n" for beat in beats[:, ::-1])

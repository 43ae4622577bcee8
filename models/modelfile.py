"""The model file: versioned JSON with a checksum."""

import hashlib
import json
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gatewood.models.errors import InputError
from gatewood.models.files import write_atomically
from gatewood.models.model import Fitted, Model, as_model

FORMAT = "gatewood-model"
VERSION = 5
KINDS = {
    "aln": "gatewood.models.forest.golden:Forest",
    "hopfield": "gatewood.models.hopfield.golden:Hopfield",
    "kohonen": "gatewood.models.kohonen.golden:Kohonen",
    "mlp": "gatewood.models.mlp.golden:Perceptron",
    "picture": "gatewood.models.picture.golden:SlidingForest",
    "signal": "gatewood.models.signal.golden:SignalForest",
}


def _checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def fingerprint(model: Model | Fitted) -> str:
    """The SHA-256 of the model, in hexadecimal. Reports and boards identify a model by it."""
    return _checksum(as_model(model).to_json())


def save_model(model: Model | Fitted, path: str | Path) -> None:
    model = as_model(model)
    content = model.to_json()
    header = {"format": FORMAT, "version": VERSION, "kind": model.kind}
    document = header | {"sha256": _checksum(content), "model": content}
    write_atomically(Path(path), json.dumps(document, separators=(",", ":")).encode() + b"\n")


def load_model(path: str | Path) -> Model:
    damaged = InputError(f"{path} is damaged or is not a Gatewood model; `train` writes one")
    try:
        document = json.loads(Path(path).read_bytes())
        if document["format"] != FORMAT:
            raise damaged
        if document["version"] > VERSION or document["kind"] not in KINDS:
            raise InputError(f"{path} was saved by a newer Gatewood; upgrade to open it")
        if document["sha256"] != _checksum(document["model"]):
            raise damaged
        return resolve_name(KINDS[document["kind"]]).from_json(document["model"])
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise damaged from error

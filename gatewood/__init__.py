"""From data to a verified neural circuit on a Lattice FPGA, with open tools only."""

from importlib import import_module
from typing import Any

# Each name loads on first use, which keeps `gatewood --help` quick.
_MODULES = {
    "GatewoodError": "gatewood.models.errors",
    "load_model": "gatewood.models.modelfile",
    "save_model": "gatewood.models.modelfile",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)

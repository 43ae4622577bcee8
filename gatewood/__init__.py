"""From data to a verified neural circuit on a Lattice FPGA, with open tools only."""

from importlib import import_module
from typing import Any

# Each name loads on first use, which keeps `gatewood --help` quick.
_MODULES = {
    "ALNClassifier": "gatewood.kinds.aln.estimator",
    "ALNRegressor": "gatewood.kinds.aln.estimator",
    "CoreOptions": "gatewood.rtl.core",
    "CounterALNClassifier": "gatewood.kinds.aln.estimator",
    "CounterALNRegressor": "gatewood.kinds.aln.estimator",
    "Device": "gatewood.boards.driver",
    "GatewoodError": "gatewood.models.errors",
    "HopfieldMemory": "gatewood.kinds.hopfield.estimator",
    "KohonenMap": "gatewood.kinds.kohonen.estimator",
    "MLPClassifier": "gatewood.kinds.mlp.estimator",
    "MLPRegressor": "gatewood.kinds.mlp.estimator",
    "PictureClassifier": "gatewood.kinds.picture.estimator",
    "SignalClassifier": "gatewood.kinds.signal.estimator",
    "SignalRegressor": "gatewood.kinds.signal.estimator",
    "build_bitstream": "gatewood.flows.bitstream",
    "deploy": "gatewood.deployment",
    "flash": "gatewood.flows.flash",
    "import_trees": "gatewood.importing",
    "load_board": "gatewood.boards.board",
    "load_model": "gatewood.models.modelfile",
    "load_sensor": "gatewood.boards.sensor",
    "read_table": "gatewood.models.data.read",
    "record": "gatewood.flows.record",
    "save_model": "gatewood.models.modelfile",
    "simulate": "gatewood.flows.simulate",
    "sweep": "gatewood.budget_sweep",
    "write_report": "gatewood.report.page",
    "write_rtl": "gatewood.rtl.export",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)

"""From a model's file, or from a fitted object, to the `Original` that reads it."""

import codecs
import subprocess
import sys
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from gatewood.models.errors import InputError
from gatewood.models.importing.from_lightgbm import LightGBM
from gatewood.models.importing.from_sklearn import from_estimator
from gatewood.models.importing.from_xgboost import XGBoost
from gatewood.models.importing.original import Original

PICKLE, PICKLE_SUFFIXES = b"\x80", (".pkl", ".pickle", ".joblib")
SAVING = "XGBoost's save_model('model.json') or LightGBM's save_model('model.txt')"
# Without scikit-learn and pandas, either library starts in a quarter of the time.
_PRELUDE = "import sys; sys.modules.update(sklearn=None, pandas=None); b = sys.stdin.buffer.read()"
TRIALS = {
    "xgboost": "import xgboost; xgboost.Booster(model_file=bytearray(b)).save_raw('json')",
    "lightgbm": "import lightgbm; lightgbm.Booster(model_str=b.decode()).model_to_string()",
}


def open_original(source: Any) -> Original:
    if isinstance(source, str | PathLike):
        return _from_file(Path(source))
    source = getattr(source, "best_estimator_", source)
    name = type(source).__name__
    if not hasattr(source, "predict"):
        raise InputError(f"a {name} is no model; give a fitted estimator, or a file's name")
    if isinstance(source, BaseEstimator):
        try:
            check_is_fitted(source)
        except NotFittedError as error:
            raise InputError(f"this {name} has learned nothing; call its `fit` first") from error
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "xgboost" in libraries:
        is_wrapped = hasattr(source, "get_booster")
        return XGBoost(source.get_booster(), source.missing) if is_wrapped else XGBoost(source)
    if "lightgbm" in libraries:
        return LightGBM(getattr(source, "booster_", source), getattr(source, "classes_", None))
    return from_estimator(source)


def _from_file(path: Path) -> Original:
    try:
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if content.startswith(b"{") and b"learner" in content and b"gradient_booster" in content:
        library = "xgboost"
    elif content.startswith((b"tree\n", b"tree\r\n")):
        # The file gives its trees' lengths, which hold only for these line ends.
        library, content = "lightgbm", content.replace(b"\r\n", b"\n")
    elif content.startswith(PICKLE) or path.suffix.lower() in PICKLE_SUFFIXES:
        raise InputError(
            f"{path} is a pickle, which can run any code, so Gatewood does not load it; if you "
            f"trust it, load it in Python for gatewood.import_trees, or use {SAVING}"
        )
    else:
        raise InputError(f"{path} is damaged, or is not a model from {SAVING}")
    try:
        module = import_module(library)
    except (ImportError, OSError) as error:
        raise InputError(
            f"reading {path} needs {library} ({error}); "
            "install it with: pip install 'gatewood[import]'"
        ) from error
    try:
        return _load(module, content)
    except InputError:
        raise
    except (ValueError, LookupError, ArithmeticError, subprocess.CalledProcessError) as error:
        raise InputError(
            f"{path} is damaged, or is of a version that {library} {module.__version__} cannot "
            "read; save or copy it again"
        ) from error


def _load(library: ModuleType, content: bytes) -> Original:
    """A damaged file can crash either library, so another process opens it first."""
    trial = [sys.executable, "-P", "-c", f"{_PRELUDE}; {TRIALS[library.__name__]}"]
    subprocess.run(trial, input=content, capture_output=True, check=True)
    if library.__name__ == "xgboost":
        return XGBoost(library.Booster(model_file=bytearray(content)))
    if b"\nend of parameters" not in content:
        raise ValueError("LightGBM would take what there is of a file that was cut short")
    return LightGBM(library.Booster(model_str=content.decode()))

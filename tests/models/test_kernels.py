"""Kernels run wherever the package is installed."""

import re
import runpy

import numba
import numpy as np
import pytest
from numba.core.caching import NullCache

from gatewood.models.kernels import fast_kernel, kernel

SOURCE = "from gatewood.models.kernels import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"


@pytest.mark.parametrize("writable", [True, False])
def test_a_kernel_is_cached_if_it_can_be_and_runs_either_way(tmp_path, monkeypatch, writable):
    (tmp_path / "module.py").write_text(SOURCE)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    if not writable:
        # Not even root can make a folder inside a file.
        (tmp_path / "__pycache__").touch()
        for name in "HOME", "XDG_CACHE_HOME":
            monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    assert runpy.run_path(str(tmp_path / "module.py"))["twice"](21) == 42
    assert any(tmp_path.rglob("*.nbi")) == writable


def test_a_kernel_calls_no_other_so_its_floats_do_not_depend_on_the_cache():
    @fast_kernel
    def long_sum(values):
        return np.exp(values).sum() + np.log(values).sum() + np.sin(values).sum()

    @kernel
    def caller(values):
        return long_sum(values) + long_sum(values[1:])

    caller._cache = long_sum._cache = NullCache()
    caller(np.ones(3))
    calls = re.findall(r"call .*@(\S+)\(", caller.inspect_llvm(caller.signatures[0]))
    assert calls and not [name for name in calls if "long_sum" in name]

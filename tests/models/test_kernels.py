"""Kernels run wherever the package is installed."""

import runpy

import numba
import pytest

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

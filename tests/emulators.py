"""`gatewood emulate`, as a process for the length of a test."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

from gatewood.models.modelfile import save_model

PATIENT = 60


@contextmanager
def emulator(model, folder, *arguments):
    save_model(model, folder / "model")
    (folder / "temporary").mkdir()
    command = [sys.executable, "-m", "gatewood", "emulate", "model", "--board", "icebreaker"]
    variables = os.environ | {"TMPDIR": str(folder / "temporary")}
    with subprocess.Popen(
        [*command, *arguments], cwd=folder, env=variables, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.send_signal(signal.SIGTERM)

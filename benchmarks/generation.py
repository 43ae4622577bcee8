"""The time and memory that generating a large core takes: `python benchmarks/generation.py`."""

import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from random_models import random_forest

from gatewood import write_rtl
from gatewood.rtl.core import plan_core

forest = random_forest(0, classes=26, trees=3350, fields=400)
start = time.perf_counter()
with TemporaryDirectory() as folder:
    write_rtl(forest, folder)
seconds = time.perf_counter() - start
processes = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
megabytes = sum(resource.getrusage(process).ru_maxrss for process in processes) / 1024
print(f"{plan_core(forest).pipeline.luts:,} LUT4 by its plan: {seconds:.1f} s, {megabytes:.0f} MB")

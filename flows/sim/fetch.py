"""Installs a conda-forge package under the current folder: `python -m ...fetch SPEC PREFIX`.

It is a process of its own so that Ctrl-C stops it at once, and because rattler's threads can abort
Python as it exits.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler
from rattler.exceptions import SolverError

from gatewood.flows.sim.simulators import NO_BUILD


async def _install(spec: str, prefix: str) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=Path("index").resolve()),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    (main,) = (record for record in records if record.name.normalized == spec.split()[0])
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(
        f"Downloading {main.name.normalized} {main.version} and the {len(records) - 1} packages "
        f"it needs: {megabytes:.0f} MB",
        flush=True,
    )
    await rattler.install(
        records,
        Path(prefix).resolve(),
        cache_dir=Path("packages").resolve(),
        alternative_target_prefix=prefix,
        show_progress=False,
    )


if __name__ == "__main__":
    try:
        asyncio.run(_install(*sys.argv[1:]))
    except Exception as error:
        print(error, flush=True)
        os._exit(NO_BUILD if isinstance(error, SolverError) else 1)
    os._exit(0)

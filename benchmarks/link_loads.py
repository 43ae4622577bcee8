"""SPI, pauses and loads: `python benchmarks/link_loads.py sizes|spi|cuts|full`."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from gatewood.boards import protocol
from gatewood.boards.board import load_board
from gatewood.flows.bitstream import build_bitstream
from gatewood.flows.simulate import simulate
from gatewood.flows.size import count_luts
from gatewood.flows.tools import work_folder
from gatewood.models.encoding.words import random_words
from gatewood.models.modelfile import save_model
from gatewood.rtl.core import GENERATORS, CoreOptions, plan_core
from gatewood.rtl.link.loading import description, load_bytes
from gatewood.rtl.link.pace import plan_pace
from gatewood.rtl.link.spi import Spi
from gatewood.rtl.link.uart import Uart

# The tests have the same modules, and the processes that convert and simulate must find them too.
sys.path.append(str(Path(__file__).parent.parent / "tests"))
os.environ["PYTHONPATH"] = os.pathsep.join([sys.path[-1], os.environ.get("PYTHONPATH", "")])
from link_alone import LinkAlone
from plain_core import Plain
from random_models import random_forest
from random_networks import random_network

GENERATORS["plain"] = "plain_core:plan_core"
BOARD = load_board("icebreaker")
UART, SPI = Uart(BOARD.clock_hz, BOARD.baud), Spi(BOARD.clock_hz)


def sizes() -> None:
    forest, slow = random_forest(0, classes=2, fields=16), Plain(16 * 16_000, 4, 16, rest=749)
    cores = {
        "forest": plan_core(forest),
        "threshold": plan_core(forest, CoreOptions(adjustable_threshold=True)),
        "slow": plan_core(slow),
        "reloadable": plan_core(forest, CoreOptions(board=BOARD, reloadable=True)),
    }
    for name, core in cores.items():
        print(name, *(count_luts(LinkAlone(core, each)) for each in (UART, SPI)), "LUT4")
    clocks = plan_pace(cores["slow"], UART).word_bytes * UART.sent_byte_clocks
    print(f"the slow core is busy for {cores['slow'].interval / clocks:.1%} of the line's time")


def spi() -> None:
    os.environ["LINE_FAULTS"] = "1000"
    model, options = Plain(20, 20, 8, 8), CoreOptions(board=BOARD, link="spi")
    settings = {"options": options, "clocks": 10_000, "test_modules": ["line_faults"]}
    print(simulate(model, model.inputs(4), level="board", **settings))


def cut_loads(models: list, options: CoreOptions, count: int, level: str, baud: int) -> None:
    """The chip starts with the last of the models."""
    inputs = random_words(2, models[-1].input_bits, np.random.default_rng(0))
    with work_folder() as folder:
        for index, model in enumerate(models):
            save_model(model, folder / f"{index}.model")
        os.environ |= {"LOADED_MODELS": str(folder), "CUT_LOADS": str(count)}
        build = folder / "build" if level == "bitstream" else None
        if build:
            build_bitstream(models[-1], options, build, baud=baud)
        settings = {"options": options, "baud": baud, "build": build, "clocks": 20_000}
        print(simulate(models[-1], inputs, level=level, test_modules=["cut_loads"], **settings))


def cuts() -> None:
    forests = [random_forest(seed, trees=2, fields=3) for seed in range(3)]
    options = CoreOptions(board=BOARD, reloadable=True)
    capacity = {**(plan_core(forests[0], options).capacity or {}), "instructions": 256}
    cut_loads(forests, replace(options, capacity=capacity), 200, "bitstream", 3_000_000)


def full() -> None:
    networks = [random_network(seed, fields=64, hidden=(140,), classes=10) for seed in range(2)]
    options = CoreOptions(board=BOARD, reloadable=True)
    core = plan_core(networks[0], options)
    request = protocol.frame(load_bytes(core), protocol.LOAD)
    count = len(request) + len(description(core)) + 3 * protocol.LONG_TRAILER_BYTES
    print(f"{count:,} bytes, {count * protocol.BYTE_BITS / BOARD.baud:.3f} s; {core.capacity}")
    cut_loads(networks, options, 1, "bitstream", 3_000_000)


if __name__ == "__main__":
    {"sizes": sizes, "spi": spi, "cuts": cuts, "full": full}[sys.argv[1]]()

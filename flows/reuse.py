"""A new model in an earlier build's block RAM, with no synthesis, placing or routing."""

import shutil
from dataclasses import fields
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as InflateError

import numpy as np

from gatewood.flows.build.folder import Build, read_build
from gatewood.flows.build.netlist_check import send_words
from gatewood.flows.build.project import NETLIST, Project
from gatewood.flows.build.readback import read_back
from gatewood.flows.build.reuse_blanks import BLANKS
from gatewood.flows.sim.events import COPIES
from gatewood.flows.tools import run_tool
from gatewood.models.encoding.words import Words, random_words
from gatewood.models.errors import InputError
from gatewood.models.model import Model
from gatewood.models.progress import log
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.top import Top

KEPT_FILES = (BLANKS, "yosys.log", "next.log")
KEPT_RESULTS = ("resources", "clock", "seed", "tools", "native")
MOST_CLOCKS = 10_000
"""For a word. To simulate more would take a large part of a whole build's time."""
_AFRESH = "leave out --reuse to build afresh"


def earlier_settings(
    folder: str | Path, options: CoreOptions, baud: int | None, top: Any
) -> tuple[CoreOptions, int | None]:
    """The options and baud rate of the build in `folder`. Any that are given must agree."""
    build = _reusable(folder)
    own, capacity = build.options, build.options.capacity or {}
    if bool(top) != ("top" in build.report):
        remedy = "leave out --top" if top else "give the same --top again"
        raise InputError(f"{folder} was built {'without' if top else 'with'} --top; {remedy}")
    known = vars(own) | {"reloadable": True, "link": own.link or "uart", "baud": build.baud}
    known["engine"] = capacity.get("engine", own.engine)
    given = {field.name: getattr(options, field.name) for field in fields(options)} | {"baud": baud}
    for name, value in given.items():
        if value and value != known[name]:
            option = f"--{name.replace('_', '-')}"
            raise InputError(
                f"{folder} was not built with this {option}; leave that out, or {_AFRESH}"
            )
    return own, build.baud


def _reusable(folder: str | Path) -> Build:
    build = read_build(folder)
    if not build.options.capacity:
        raise InputError(
            f"the model of {folder} is not all in block RAM; build once with --reloadable, "
            "and reuse that"
        )
    for name in KEPT_FILES:
        if not Path(folder, name).is_file():
            raise InputError(f"{Path(folder, name)} is missing; {_AFRESH}")
    return build


def refill(project: Project, folder: Path, verify: bool, rows: Words | None) -> dict[str, Any]:
    """Make a project's files from the build in `folder`, and return the report's results."""
    report, work = _reusable(folder).report, project.folder
    project.write_sources()
    for name in KEPT_FILES:
        shutil.copyfile(folder / name, work / name)
    assert project.blanks
    try:
        is_same = project.blanks.refill(work / BLANKS)
    except (BadZipFile, InflateError, KeyError) as error:
        raise InputError(f"{folder / BLANKS} is damaged; {_AFRESH}") from error
    if not is_same:
        raise InputError(
            f"this chip differs from that of {folder} in more than its block RAM, as it may with "
            f"other sources or another version of Gatewood; {_AFRESH}"
        )
    with ThreadPool(1) as pool:
        packing = pool.apply_async(_pack, (project, verify))
        try:
            sent = _check(project, rows) if verify else 0
        finally:
            packing.wait()
    results = {key: report[key] for key in KEPT_RESULTS}
    return results | packing.get() | {"reused": {"words": sent}}


def _pack(project: Project, verify: bool) -> dict[str, int]:
    """Through make, the tools would start again from the Verilog."""
    work, family = project.folder, project.family
    arguments = [*family.packer_options, family.routed_file, family.bitstream_file]
    run_tool(family.packer, arguments, work, native=project.native)
    if not (verify and project.top.board.family == "ecp5"):
        return {}
    settings = read_back(work / family.bitstream_file, work / family.routed_file, project.native)
    log.info("The bitstream reads back as it was filled.")
    return {"read_back": settings}


def _check(project: Project, rows: Words | None) -> int:
    """The number of words that the netlist has answered."""
    if not isinstance(top := project.top, Top):
        log.info("The refilled netlist is not simulated, since no host speaks to this chip.")
        return 0
    if top.core.interval > MOST_CLOCKS:
        log.info("The refilled netlist is not simulated, since a word takes too many clocks.")
        return 0
    sent = send_words(project.folder / NETLIST, top, _some_words(top.core.model, rows))
    log.info("The refilled netlist matches the golden model on %d words.", sent)
    return sent


def _some_words(model: Model, rows: Words | None) -> Words:
    """One for each copy of the chip. A search for directed words would outlast all the rest."""
    rng = np.random.default_rng(0)
    corners = rng.permutation(np.concatenate([*model.corner_cases(rng).values()]))
    groups = [each[: COPIES // 3] for each in (corners, rows) if each is not None]
    return np.concatenate([*groups, random_words(COPIES, model.input_bits, rng)])[:COPIES]

"""The folder that a build leaves: a bitstream with all that is needed to load and check it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from gatewood.boards.board import Board, make_board
from gatewood.boards.sensor import make_sensor
from gatewood.flows.build.project import FAMILIES, NETLIST, Project
from gatewood.flows.build.reuse_blanks import BLANKS
from gatewood.models.errors import InputError
from gatewood.models.files import staged_folder
from gatewood.models.model import Model
from gatewood.models.modelfile import fingerprint, load_model, save_model
from gatewood.models.scoring import builds_of
from gatewood.rtl.chip import TOP_NAME
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.export import TOP
from gatewood.rtl.link.header import HEADER, write_header
from gatewood.rtl.top import Top

REPORT = "report.json"
MODEL = "gatewood.model"
FAILURE_LOG = "failure.log"
PAGE = "report.html"
KEPT_OPTIONS = (
    "optimize",
    "engine",
    "mhz",
    "scores",
    "adjustable_threshold",
    "reloadable",
    "capacity",
    "link",
)

Finish = Callable[[Path, dict[str, Any]], None]
"""Adds files to a build that is not yet in its folder, and entries to its report."""


@dataclass(frozen=True, kw_only=True)
class Build:
    model: Model
    board: Board
    options: CoreOptions
    baud: int | None
    bitstream: Path
    netlist: Path
    report: dict[str, Any]

    @property
    def answers_on_uart(self) -> bool:
        return self.options.link in (None, "uart") and not self.options.sensor


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _tool_files(board: Board, sources: Sequence[str]) -> list[str]:
    family = FAMILIES[board.family]
    inputs = [*sources, family.constraints_file, "synthesis.ys"]
    return [family.bitstream_file, *inputs, NETLIST, "yosys.log", "next.log"]


def build_files(board: Board, sources: Sequence[str] = (f"{TOP_NAME}.v",)) -> list[str]:
    """Every name that a build for the board may write."""
    return [*_tool_files(board, sources), BLANKS, MODEL, HEADER, REPORT, FAILURE_LOG]


def write_build(
    folder: Path,
    project: Project,
    options: CoreOptions,
    results: dict[str, Any],
    finish: Finish | None = None,
) -> dict[str, Any]:
    """Move a finished project's files to `folder`, and return the report."""
    top: Any = project.top
    family = project.family
    keys, options = asdict(top.board), replace(options, capacity=top.core.capacity)
    report = {
        "board": keys.pop("name"),
        "bitstream": family.bitstream_file,
        "bitstream_sha256": _sha256(project.folder / family.bitstream_file),
        "model_sha256": fingerprint(top.core.model),
        "baud": top.baud,
        **results,
        "options": {name: getattr(options, name) for name in KEPT_OPTIONS},
        # With these, flashing does not need a user's own board file to be where it was.
        "board_file": keys,
    }
    if options.sensor:
        report["sensor"] = asdict(options.sensor)
    # Files of an earlier build would otherwise pass for part of this one.
    stale = [FAILURE_LOG, PAGE, HEADER, BLANKS, f"{TOP_NAME}.v", f"{TOP}.v", f"{TOP}_windows.v"]
    stale += [other.bitstream_file for other in FAMILIES.values()]
    with staged_folder(folder, stale=stale) as stage:
        for name in _tool_files(top.board, project.sources) + [BLANKS] * bool(project.blanks):
            (stage / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(project.folder / name, stage / name)
        save_model(top.core.model, stage / MODEL)
        if isinstance(top, Top):
            write_header(top.core, stage)
        if finish:
            finish(stage, report)
        text = json.dumps(report, indent=2) + "\n"
        (stage / REPORT).write_text(text)
    return json.loads(text)


def read_build(folder: str | Path, model: Model | None = None) -> Build:
    """The build in `folder`, if its bitstream and model are the ones that its report names.

    Given a `model`, it must be a build of that one.
    """
    folder = Path(folder)
    remedy = "`gatewood bitstream` or `gatewood deploy` writes a new build"
    if not (folder / REPORT).is_file():
        raise InputError(f"{folder} is not a folder with a {REPORT}; {remedy}")
    try:
        report = json.loads((folder / REPORT).read_bytes())
        board = make_board(report["board"], report["board_file"], origin=folder / REPORT)
        keys = report.get("sensor")
        sensor = keys and make_sensor(keys["name"], keys, origin=folder / REPORT)
        build = Build(
            model=load_model(folder / MODEL),
            board=board,
            options=CoreOptions(board=board, sensor=sensor, **report["options"]),
            baud=report["baud"],
            bitstream=folder / FAMILIES[board.family].bitstream_file,
            netlist=folder / NETLIST,
            report=report,
        )
        intact = {
            build.bitstream: _sha256(build.bitstream) == report["bitstream_sha256"],
            folder / MODEL: fingerprint(build.model) == report["model_sha256"],
        }
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{error.filename} is missing; {remedy}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / REPORT} is damaged; {remedy}") from error
    for file, matches in intact.items():
        if not matches:
            raise InputError(f"{file} is not the file that was built for {board.name}; {remedy}")
    if model and report["model_sha256"] not in map(fingerprint, builds_of(model)):
        raise InputError(
            f"{folder} was built from another model; name its own, {folder / MODEL}, or build again"
        )
    return build

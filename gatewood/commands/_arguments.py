"""Arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gatewood.boards.board import Board
    from gatewood.rtl.core import CoreOptions


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a file from `gatewood train`")


def add_data(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        help="a table, an .npz, IDX files or a folder of pictures",
    )


def add_folder(parser: ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, required=required, help="the folder to write"
    )


def add_board(parser: ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument(
        "--board", required=required, help="a name from `gatewood boards`, or your own board's file"
    )


def add_core_options(parser: ArgumentParser, *, board_required: bool = False) -> None:
    add_board(parser, required=board_required)
    parser.add_argument("--mhz", type=float, help="clock the core from the board's PLL")
    parser.add_argument(
        "--optimize",
        choices=["clock", "latency"],
        help="how deeply to pipeline (default: clock, or with --board what its clock needs); "
        "for a network or a map, latency takes the most lanes that fit",
    )
    parser.add_argument(
        "--engine",
        choices=["stored", "logic", "parallel", "flip", "overlap"],
        help="stored or logic for a forest or a signal model, and the others for a Hopfield memory "
        "(default: chosen from the model and the board)",
    )
    parser.add_argument("--scores", action="store_true", help="add the score to each answer")
    parser.add_argument(
        "--adjustable-threshold",
        action="store_true",
        help="as --scores, and a core of two classes takes its threshold on a port or the link",
    )
    parser.add_argument(
        "--reloadable", action="store_true", help="add a port through which a model is loaded"
    )


def add_counted_core(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--optimize",
        choices=["clock", "latency"],
        help="hold to the budget the core of a forest that `rtl` writes with this option",
    )


def add_link(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--link",
        choices=["uart", "spi", "none"],
        help="how the chip speaks to a host (default: uart)",
    )


def add_sensor(parser: ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument(
        "--sensor",
        metavar="NAME",
        required=required,
        help="what the chip reads by itself: adxl345, mcp3202, inmp441, or your own sensor's file",
    )


def add_simulator(parser: ArgumentParser, *, vhdl: bool = False) -> None:
    verilog = "fetched if need be (default: icarus, or verilator for a chip or many pictures)"
    parser.add_argument(
        "--sim",
        choices=["icarus", "verilator", *["ghdl"] * vhdl],
        help=verilog + "; ghdl, from PATH, checks the core's VHDL" * vhdl,
    )


def add_baud(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--baud", type=positive, help="the serial line's rate (default: the board's)"
    )


def board_from(args: Namespace) -> "Board | None":
    from gatewood.boards.board import load_board

    return load_board(args.board) if args.board else None


def core_options_from(args: Namespace) -> "CoreOptions":
    from gatewood.boards.sensor import load_sensor
    from gatewood.rtl.core import CoreOptions

    sensor = getattr(args, "sensor", None)
    return CoreOptions(
        optimize=args.optimize,
        engine=args.engine,
        board=board_from(args),
        mhz=args.mhz,
        scores=args.scores,
        adjustable_threshold=args.adjustable_threshold,
        reloadable=args.reloadable,
        link=getattr(args, "link", None),
        sensor=load_sensor(sensor) if sensor else None,
    )

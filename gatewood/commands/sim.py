"""Check a model's circuit against its golden model in a simulator."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gatewood.commands._arguments import (
    add_baud,
    add_core_options,
    add_data,
    add_link,
    add_model,
    add_sensor,
    add_simulator,
    core_options_from,
    positive,
)


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_data(parser)
    add_simulator(parser, vhdl=True)
    add_link(parser)
    add_sensor(parser)
    add_baud(parser)
    parser.add_argument(
        "--level",
        choices=["core", "board", "netlist", "bitstream"],
        default="core",
        help="the core at its stream ports (the default), or the whole chip at its pins",
    )
    add_core_options(parser)
    parser.add_argument(
        "--build",
        metavar="DIR",
        type=Path,
        help="take the netlist or bitstream, and the board, from this build's folder",
    )
    parser.add_argument(
        "--rows",
        metavar="N",
        type=positive,
        help="send the first N rows (default: all, but to a chip or a slow core what is quick)",
    )
    parser.add_argument(
        "--clocks",
        metavar="N",
        type=positive,
        help="the clocks that the directed words may take (default: a few seconds' worth)",
    )
    parser.add_argument("--waves", metavar="FILE", type=Path, help="write a VCD waveform")


def run(args: Namespace) -> None:
    from gatewood.flows.simulate import simulate
    from gatewood.models.data.read import read_table
    from gatewood.models.errors import InputError
    from gatewood.models.files import check_output_file
    from gatewood.models.modelfile import load_model

    if args.waves:
        check_output_file(args.waves, [args.model, args.data, args.board, args.build])
    if args.sensor and args.level == "core":
        raise InputError("a sensor is wired to a whole chip; add --level board")
    model = load_model(args.model)
    options, baud = core_options_from(args), args.baud
    if args.build:
        from gatewood.flows.build.folder import read_build

        build = read_build(args.build, model)
        built = vars(build.options) | {"baud": build.baud}
        for name, given in (vars(options) | {"baud": args.baud}).items():
            if given and given != built[name]:
                raise InputError(
                    f"{args.build} was built with another --{name.replace('_', '-')}; leave it out"
                )
        options, baud = build.options, build.baud
    simulate(
        model,
        model.encode(read_table(args.data, kind=model.kind)),
        simulator=args.sim,
        level=args.level,
        options=options,
        baud=baud,
        build=args.build,
        rows=args.rows,
        clocks=args.clocks,
        waves=args.waves,
    )

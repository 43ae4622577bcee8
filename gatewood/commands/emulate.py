"""Simulate a whole board behind a serial port, whose name is the first line of output."""

from argparse import ArgumentParser, Namespace

from gatewood.commands._arguments import (
    add_baud,
    add_core_options,
    add_link,
    add_model,
    add_simulator,
    core_options_from,
)


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_core_options(parser, board_required=True)
    add_simulator(parser)
    add_link(parser)
    add_baud(parser)


def run(args: Namespace) -> None:
    from gatewood.flows.emulate import emulate
    from gatewood.models.modelfile import load_model
    from gatewood.models.progress import log

    ports = []

    def announce(port: str) -> None:
        ports.append(port)
        print(port, flush=True)
        if len(ports) == 1:
            log.info("The board listens: gatewood run MODEL DATA --port %s. Ctrl-C stops it.", port)
        else:
            log.info("On %s each byte is one SPI transfer, and MISO's byte comes back.", port)

    model, options = load_model(args.model), core_options_from(args)
    try:
        emulate(model, options, announce, simulator=args.sim, baud=args.baud)
    except KeyboardInterrupt:
        # Once it serves, that is how it is meant to end.
        if not ports:
            raise

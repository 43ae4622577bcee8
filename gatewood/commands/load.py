"""Write a model into a running board that was built with --reloadable."""

from argparse import ArgumentParser, Namespace

from gatewood.commands._arguments import add_model
from gatewood.commands._port import add_port_options, open_device


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_port_options(parser)


def run(args: Namespace) -> None:
    from gatewood.models.modelfile import load_model
    from gatewood.models.progress import log

    model = load_model(args.model)
    with open_device(None, args) as device:
        sent = device.load(model)
    log.info(
        "The board on %s holds %s until its power is cut (%s bytes were sent).",
        *(device.port, args.model, f"{sent:,}"),
    )

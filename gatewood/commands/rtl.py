"""Write a model's core as Verilog or VHDL, with a manifest and a FuseSoC file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gatewood.commands._arguments import add_core_options, add_folder, add_model, core_options_from


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_folder(parser)
    parser.add_argument(
        "--lang",
        choices=["verilog", "vhdl"],
        default="verilog",
        help="Verilog-2001 (the default) or VHDL-2008",
    )
    parser.add_argument(
        "--name",
        default="gatewood_core",
        help="of the module, its files and its FuseSoC core (default: %(default)s)",
    )
    parser.add_argument(
        "--vectors", metavar="DATA", type=Path, help="also write these rows and their answers"
    )
    parser.add_argument(
        "--checks",
        action="store_true",
        help="also write the words that `sim` aims at the model's faults, and their answers",
    )
    add_core_options(parser)


def run(args: Namespace) -> None:
    from gatewood.models.encoding.targets import Quantity
    from gatewood.models.modelfile import load_model
    from gatewood.models.predictor import Predictor
    from gatewood.models.progress import log
    from gatewood.rtl.export import write_rtl

    model, vectors = load_model(args.model), None
    if args.vectors:
        from gatewood.models.data.read import read_table

        vectors = model.encode(read_table(args.vectors, kind=model.kind))
    manifest = write_rtl(
        model,
        args.output,
        core_options_from(args),
        vectors,
        lang=args.lang,
        name=args.name,
        checks=args.checks,
        inputs=[args.model, args.vectors, args.board],
    )
    log.info("Wrote %s, with a latency of %d clocks.", args.output, manifest["latency"])
    if isinstance(model, Predictor):
        log.info("%s", model.encoder.host_work)
        if isinstance(quantity := model.target, Quantity):
            log.info("An answer is a code for %.9g + %.9g x code.", quantity.offset, quantity.step)

"""Write a model's core as Verilog, with a manifest for driving it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gatewood.commands._arguments import add_core_options, add_folder, add_model, core_options_from


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_folder(parser)
    parser.add_argument("--lang", choices=["verilog"], default="verilog")
    parser.add_argument(
        "--vectors", metavar="DATA", type=Path, help="also write these rows and their answers"
    )
    add_core_options(parser)


def run(args: Namespace) -> None:
    from gatewood.models.modelfile import load_model
    from gatewood.models.progress import log
    from gatewood.rtl.export import write_rtl

    model, vectors = load_model(args.model), None
    if args.vectors:
        from gatewood.models.data.read import read_table

        vectors = model.encode(read_table(args.vectors))
    manifest = write_rtl(model, args.output, core_options_from(args), vectors)
    log.info("Wrote %s, with a latency of %d clocks.", args.output, manifest["latency"])

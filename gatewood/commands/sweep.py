"""Train a model of each of several sizes, and plot accuracy against size."""

from argparse import ArgumentParser, Namespace

from gatewood.commands._arguments import add_counted_core, add_data, add_folder, positive
from gatewood.commands._settings import add_kind, given_settings
from gatewood.kinds import kinds
from gatewood.models.settings import listed_in


def add_arguments(parser: ArgumentParser) -> None:
    add_data(parser)
    add_folder(parser)
    varied = ", ".join(f"{kind.size} for {kind.name}" for kind in kinds().values())
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument(
        "--luts",
        dest="budgets",
        type=listed_in,
        metavar="N,...",
        help="the budgets (default for a forest: 100,200,400,800,1600)",
    )
    sizes.add_argument(
        "--sizes", type=listed_in, metavar="S,...", help=f"or the values of {varied}"
    )
    parser.add_argument(
        "--jobs", type=positive, metavar="N", help="models at a time (default: one for each core)"
    )
    add_counted_core(parser)
    add_kind(parser, without=["luts"])


def run(args: Namespace) -> None:
    from gatewood.budget_sweep import RECALL, sweep
    from gatewood.spreadsheets import as_text

    table = sweep(
        args.data,
        args.output,
        args.budgets,
        kind=args.kind,
        sizes=args.sizes,
        optimize=args.optimize,
        jobs=args.jobs or -1,
        **given_settings(args),
    )
    recalls = table.filter(regex=f"^{RECALL}")
    print(table.drop(columns=recalls).to_string(index=False, float_format="{:.4f}".format))
    if not recalls.empty:
        by_size = recalls.set_index(table.iloc[:, 0]).rename(columns=as_text).T
        print("", by_size.to_string(float_format="{:.4f}".format), sep="\n")

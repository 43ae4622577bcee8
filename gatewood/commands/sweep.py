"""Train a forest for each of several budgets, and plot accuracy against size."""

from argparse import ArgumentParser, Namespace

from gatewood.commands._arguments import add_folder, positive
from gatewood.commands._train_aln import add_learning_options
from gatewood.commands.train import add_training_arguments


def budgets(text: str) -> list[int]:
    return [positive(part.strip()) for part in text.split(",")]


def add_arguments(parser: ArgumentParser) -> None:
    add_training_arguments(parser)
    add_folder(parser)
    parser.add_argument(
        "--luts", type=budgets, metavar="N,...", help="the budgets (default: 100,200,400,800,1600)"
    )
    add_learning_options(parser)
    parser.add_argument(
        "--jobs", type=positive, metavar="N", help="forests at a time (default: one for each core)"
    )


def run(args: Namespace) -> None:
    from gatewood.budget_sweep import BUDGETS, sweep

    table = sweep(
        args.data,
        args.output,
        args.luts or BUDGETS,
        target=args.target,
        task=args.task,
        image=args.image,
        seed=args.seed,
        jobs=args.jobs or -1,
    )
    print(table.to_string(index=False, float_format="{:.4f}".format))

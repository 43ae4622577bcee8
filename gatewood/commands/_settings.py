"""The options of the commands that train, made from each kind's settings."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from gatewood.kinds import Kind, kinds
from gatewood.models.settings import Setting, settings_of


def add_settings(parser: ArgumentParser, *served: Kind, without: Collection[str] = ()) -> None:
    """Where several kinds are served, an option's help says which of them have it."""
    meanings: dict[str, dict[Setting, list[str]]] = defaultdict(lambda: defaultdict(list))
    for kind in served:
        for setting in settings_of(kind.settings):
            meanings[setting.name][setting].append(kind.name)
    group = parser.add_argument_group("training")
    for name, owners in meanings.items():
        if name not in without:
            help = ". ".join(
                f"{', '.join(names)}: " * (len(names) < len(served)) + setting.help
                for setting, names in owners.items()
            )
            form = _form(*owners)
            group.add_argument(f"--{name.replace('_', '-')}", default=SUPPRESS, help=help, **form)


def add_kind(parser: ArgumentParser, without: Collection[str] = ()) -> None:
    parser.add_argument("--kind", choices=kinds(), default="aln", help="of model (default: aln)")
    add_settings(parser, *kinds().values(), without=without)


def given_settings(args: Namespace) -> dict[str, Any]:
    names = {setting.name for kind in kinds().values() for setting in settings_of(kind.settings)}
    return {name: value for name, value in vars(args).items() if name in names}


def _form(setting: Setting, *namesakes: Setting) -> dict[str, Any]:
    if setting.kind is bool:
        return {"action": "store_true" if setting.default is False else BooleanOptionalAction}
    if setting.choices:
        return {"choices": [choice for each in (setting, *namesakes) for choice in each.choices]}
    form = {"metavar": setting.option.metavar}
    if setting.default == ():
        return form | {"action": "append"}
    return form | {"type": setting.option.parse or setting.kind}

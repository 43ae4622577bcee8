"""Training a feed-forward network that fits a board."""

from typing import Any

from gatewood.kinds.mlp import Settings
from gatewood.kinds.settings import SHRINKAGE
from gatewood.kinds.size import clocks_a_sample, obstacle, remedy, within_budget
from gatewood.kinds.supervised import prepare as prepare
from gatewood.kinds.supervised import split as split
from gatewood.models.aim import read_aim
from gatewood.models.dense.features import network_features
from gatewood.models.errors import InputError
from gatewood.models.examples import Examples
from gatewood.models.mlp.golden import Perceptron
from gatewood.models.mlp.training import FloatNetwork, default_hidden, train_network
from gatewood.models.progress import log
from gatewood.rtl.core import CoreOptions


def fit(examples: Examples, settings: Settings, options: CoreOptions) -> Perceptron:
    return fit_network(examples, settings, options)[0]


def shrink(network: Perceptron, settings: Settings, options: CoreOptions) -> dict[str, Any]:
    hidden = network.shape.units[:-1]
    smaller = tuple(max(1, int(SHRINKAGE * units)) for units in hidden)
    return {} if smaller == hidden else {"hidden": smaller}


def fit_network(
    examples: Examples, settings: Settings, options: CoreOptions
) -> tuple[Perceptron, FloatNetwork]:
    """A network that cannot be built is refused before it is trained."""
    aim = read_aim(settings, examples.labels, examples.classes)
    features = network_features(examples.encoder, examples.codes, examples.strata())
    chosen = [] if settings.hidden is None else [tuple(filter(None, settings.hidden))]
    for hidden in chosen or default_hidden(len(examples.labels)):
        shape = features.shape((*hidden, len(examples.classes) or 1))
        sizes = "-".join(map(str, [features.values.shape[1], *shape.units]))
        if not (reason := obstacle(shape, settings, options)):
            break
    else:
        smaller = "fewer units with --hidden" if chosen and hidden else "fewer columns"
        raise InputError(f"the network {sizes} {reason}. {remedy(smaller, settings, options)}")
    clocks = clocks_a_sample(shape, settings, options)
    log.info(
        "Training the network %s: %s weights, and %s clocks a sample.",
        sizes,
        f"{shape.weights:,}",
        f"{clocks:,}",
    )
    network, floats = train_network(examples, features, hidden, settings, settings.seed, aim)
    return within_budget(network, settings, options), floats

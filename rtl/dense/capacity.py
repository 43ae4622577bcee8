"""The capacity of a reloadable network or map: a shape, into which smaller models are padded."""

from zlib import crc32

from gatewood.models.dense.golden import TOP, Dense
from gatewood.rtl.dense.layout import LaneLayout
from gatewood.rtl.reloading import ANSWER_SIZES, answer_needs
from gatewood.rtl.tables import Capacity, check_fit

_EXACT = ("layers", "quantity_bits", *ANSWER_SIZES)


def largest_sum(model: Dense) -> int:
    return max(2 * each.largest_dot() + int(abs(each.biases).max()) for each in model.layers)


def capacity_of(model: Dense, layout: LaneLayout) -> Capacity:
    """Sums have room for any weights, and for a bias as large as all that they can give."""
    shape = layout.shape
    products = 2 * TOP * 128 * max(inputs for inputs, _ in shape.layers)
    sum_bits = 1 + max(2 * products, largest_sum(model)).bit_length()
    sizes = {"fields": shape.fields, "ramps": shape.ramps, "sum_bits": sum_bits}
    # A board has little room for its capacity, so the layers share one entry.
    return _fixed(model) | sizes | {"units": "-".join(map(str, shape.units)), "lanes": layout.lanes}


def layout_of(model: Dense, capacity: Capacity) -> LaneLayout:
    """Raises `InputError` if the model does not fit."""
    check_fit(_fixed(model), capacity, _EXACT)
    fields, ramps, units, _ = shape = model.shape
    if capacity["ramps"] and not ramps:
        fields, ramps = -(-fields // 2), fields
    held = tuple(map(int, str(capacity["units"]).split("-")))
    needs = {"fields": fields, "ramps": ramps, "sum_bits": 1 + largest_sum(model).bit_length()}
    check_fit(needs | _by_layer(units), {**capacity, **_by_layer(held)})
    shape = shape._replace(fields=int(capacity["fields"]), ramps=int(capacity["ramps"]), units=held)
    return LaneLayout(shape, int(capacity["lanes"]), reloadable=True)


def _fixed(model: Dense) -> dict[str, int | str]:
    """What a model must share with its build. A map's classes are its units, which may be fewer."""
    words, answer = model.encoder.words, model.answer
    types = " ".join(f"{word.signed:d}{word.bits}" for word in words).encode()
    inputs = f"{len(words)} raw words of the types {crc32(types):08x}" if words else "packed"
    fixed: dict[str, int | str] = {"kind": model.kind, "input": inputs, "layers": len(model.layers)}
    if model.kind == "kohonen":
        return fixed
    return fixed | answer_needs(answer) | {"quantity_bits": 0 if answer.classes else answer.bits}


def _by_layer(units: tuple[int, ...]) -> dict[str, int]:
    return {f"units_in_layer_{number}": count for number, count in enumerate(units, 1)}

"""From the beats of an input word to features, and from each layer's inputs to rows in memory."""

from collections.abc import Sequence

from myhdl import always, always_comb, block, concat, intbv

from gatewood.models.dense.ramps import RampFormat
from gatewood.models.encoding.raw import Word
from gatewood.rtl.dense.layout import HALF_BITS, RAMP_STAGES, LaneLayout
from gatewood.rtl.lib.memory import WritePort, memory
from gatewood.rtl.lib.signals import index_bits, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned
from gatewood.rtl.tables import Tables, table_memory


class Bytes:
    """A layer's inputs, one on each clock at which `valid` is high."""

    def __init__(self) -> None:
        self.value, self.valid, self.last = unsigned(8), flag(), flag()


@block
def row_memory(
    clk: Wire, restart: Wire, given: Bytes, stored: Wire, row: Wire, inputs: Wire, depth: int
) -> Logic:
    """Gathers bytes into rows, the newest lowest, and starts a new row after a layer's last.

    `stored` is high for the clock after that byte. `inputs` answers `row` a clock later.
    """
    width = len(inputs)
    last_lane, last_place = width // 8 - 1, depth - 1
    gathered, write = unsigned(width), flag()
    lane, place = wrapping(index_bits(width // 8)), wrapping(len(row))

    @always(clk.posedge)
    def gather() -> None:
        longer = intbv(0)[width + 8 :]
        write.next = False
        stored.next = False
        if write and place != last_place:
            place.next = place + 1
        if given.valid:
            longer[:] = concat(gathered, given.value)
            gathered.next = longer[width:]
            stored.next = given.last
            lane.next = lane + 1
            if given.last or lane == last_lane:
                lane.next = 0
                write.next = True
        if restart:
            write.next = False
            stored.next = False
            lane.next = 0
            place.next = 0

    port = WritePort(write, place, gathered)
    return gather, named("input_ram", memory(clk, row, inputs, [0] * depth, port))


@block
def loader(
    clk: Wire,
    restart: Wire,
    s_axis: Stream,
    features: Bytes,
    layout: LaneLayout,
    words: Sequence[Word],
    tables: Tables,
    write: WritePort | None,
) -> Logic:
    """Takes a field a clock, and after a word's last takes no more until `restart`.

    With no ramps each field passes on in the same clock. Otherwise the features follow the word.
    `words` are the fields' own, if they are raw.
    """
    fields = layout.shape.fields
    field, last_field = wrapping(index_bits(fields)), fields - 1
    listening, taken, complete = flag(True), flag(), flag()
    code = unsigned(len(s_axis.tdata))
    coding = _coding(s_axis.tdata, field, code, words or [Word(False, len(code))])

    @always_comb
    def accept() -> None:
        s_axis.tready.next = listening
        taken.next = listening and s_axis.tvalid
        complete.next = listening and s_axis.tvalid and field == last_field

    @always(clk.posedge)
    def count() -> None:
        if restart or complete:
            listening.next = restart
            field.next = 0
        elif taken:
            field.next = field + 1

    if not layout.shape.ramps:
        return coding, accept, count, _pass_through(code, taken, complete, features)
    form, depth = layout.shape.ramp_format, layout.shape.ramps + RAMP_STAGES
    address, entry = wrapping(index_bits(depth)), unsigned(layout.ramp_bits)
    wanted, found = unsigned(len(entry) - form.bits), unsigned(len(code))
    port, read = WritePort(taken, field, code), memory if len(wanted) == len(field) else _halves
    # While a model is being loaded, a ramp may name any field.
    codes = [0] * (2 ** len(field) if layout.reloadable else fields)
    return (
        (coding, accept, count),
        named("field_ram", read(clk, wanted, found, codes, port)),
        table_memory(clk, address, entry, tables, "ramp", write),
        _ramps(clk, restart, complete, wanted, found, features, address, entry, depth, form),
    )


@block
def _halves(clk: Wire, address: Wire, data: Wire, content: list[int], write: WritePort) -> Logic:
    """As `memory`, but the address's two highest bits may ask for the low or the high byte."""
    width = len(write.address)
    index, whole, half = unsigned(width), unsigned(len(data)), unsigned(HALF_BITS)

    @always(clk.posedge)
    def remember() -> None:
        half.next = address[width + HALF_BITS : width]

    @always_comb
    def connect() -> None:
        index.next = address[width:]

    @always_comb
    def choose() -> None:
        if half[0]:
            data.next = whole[8:]
        elif half[1]:
            data.next = whole[16:8]
        else:
            data.next = whole

    return remember, connect, choose, named("field_ram", memory(clk, index, whole, content, write))


@block
def _coding(beat: Wire, field: Wire, code: Wire, words: Sequence[Word]) -> Logic:
    """Drops a raw word's padding and inverts its sign. Combinational."""
    masks, signs = tuple(2**word.bits - 1 for word in words), tuple(-word.low for word in words)
    mask, sign = masks[0], signs[0]

    @always_comb
    def alike() -> None:
        code.next = (beat & mask) ^ sign

    @always_comb
    def each_its_own() -> None:
        own_mask = intbv(0)[len(code) :]
        own_sign = intbv(0)[len(code) :]
        own_mask[:] = masks[int(field)]
        own_sign[:] = signs[int(field)]
        code.next = (beat & own_mask) ^ own_sign

    return alike if len({*zip(masks, signs, strict=True)}) == 1 else each_its_own


@block
def _pass_through(code: Wire, taken: Wire, complete: Wire, features: Bytes) -> Logic:
    @always_comb
    def connect() -> None:
        features.value.next = code
        features.valid.next = taken
        features.last.next = complete

    return connect


@block
def _ramps(
    clk: Wire,
    restart: Wire,
    start: Wire,
    field: Wire,
    code: Wire,
    features: Bytes,
    address: Wire,
    entry: Wire,
    depth: int,
    form: RampFormat,
) -> Logic:
    """Gives a feature a clock, from 6 clocks after `start`. `code` lags `field` by a clock."""
    width, last_address = len(entry), depth - 1
    at_match, at_shift, at_top, at_special, at_field = form.places
    gain_bits, steep_bits = form.gain_bits, len(code) + form.gain_bits
    low, match, shift, top, special = map(unsigned, (len(code), 8, form.shift_bits, 8, 8))
    reading, fetched, ended = flag(), flag(), flag()
    rise, scaled = unsigned(len(code)), unsigned(steep_bits)
    matches, matched = flag(), flag()

    @always_comb
    def split() -> None:
        low.next = entry[at_match:]
        match.next = entry[at_shift:at_match]
        shift.next = entry[at_top:at_shift]
        top.next = entry[at_special:at_top]
        special.next = entry[at_field:at_special]
        field.next = entry[width:at_field]

    @always(clk.posedge)
    def walk() -> None:
        fetched.next = reading and address >= RAMP_STAGES
        ended.next = address == last_address
        features.valid.next = fetched
        features.last.next = ended
        if start:
            reading.next = True
        if restart or address == last_address:
            reading.next = False
            address.next = 0
        elif reading:
            address.next = address + 1
        if restart:
            fetched.next = False
            features.valid.next = False

    @always(clk.posedge)
    def compute() -> None:
        steep = intbv(0)[steep_bits:]
        matches.next = code == match
        if code > low:
            rise.next = code - low
        else:
            rise.next = 0

        matched.next = matches
        steep[:] = rise << gain_bits
        scaled.next = steep >> shift

        if matched:
            features.value.next = special
        elif scaled > top:
            features.value.next = top
        else:
            features.value.next = scaled[8:]

    return split, walk, compute

"""From the bytes of a request to the beats of its words."""

from myhdl import always, always_comb, block, concat, instances

from gatewood.boards.protocol import END, ESCAPE, MARK, START, Identity
from gatewood.rtl.lib.lfsr import lfsr, lfsr_bits, lfsr_cycle, lfsr_states
from gatewood.rtl.lib.signals import index_bits, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.link.transport import BitStream

LONGEST_CHAIN = 256


class Body:
    """A request's body: `data` is its next bit in each clock with `step` high."""

    def __init__(self) -> None:
        self.data = flag()
        self.step = flag()
        self.ended = flag()
        self.mark = flag()
        self.crc = unsigned(32)
        self.sequence, self.reading_sequence = flag(), flag()
        """The lowest bit of its last byte. Each clock of `reading_sequence` brings the next."""


@block
def deframer(
    clk: Wire, rst: Wire, received: BitStream, restart: Wire, body: Body, overrun: Wire, marks: int
) -> Logic:
    """Passes on each byte of a body while the next byte arrives, a bit for each bit.

    `restart` is high during `rst` and for a clock at each START. `body.ended` is high from END
    until then, unless `overrun` has made the link give the request up. If the link takes `marks`,
    `body.mark` is high for a clock at each.
    """
    byte = unsigned(8)
    complete, escaped, receiving, holding = flag(), flag(), flag(), flag()
    # MyHDL would warn of it in a link that takes no marks.
    body.mark.read = True

    @always(clk.posedge)
    def decode() -> None:
        restart.next = rst
        body.mark.next = False
        complete.next = received.tvalid and received.tlast
        if received.tvalid:
            byte.next = concat(received.tdata, byte[8:1])
        if complete:
            escaped.next = False
            holding.next = False
            if not escaped and byte == START:
                restart.next = True
                receiving.next = True
            elif not escaped and byte == END:
                receiving.next = False
                if receiving:
                    body.ended.next = True
            elif not escaped and byte == ESCAPE:
                escaped.next = True
            elif marks == 1 and escaped and byte == MARK:
                body.mark.next = receiving
            else:
                holding.next = receiving
        if rst or overrun:
            receiving.next = False
        if restart:
            body.ended.next = False

    @always_comb
    def drive() -> None:
        body.data.next = byte[0]
        body.step.next = received.tvalid and holding

    return instances()


@block
def unpacker(
    clk: Wire,
    restart: Wire,
    body: Body,
    of_a_word: Wire,
    to_core: Stream,
    answered: Wire,
    busy: Wire,
    overrun: Wire,
    identity: Identity,
    beat_bits: int,
    beats: int,
) -> Logic:
    """Shifts a body into the sample's register, and offers each beat a clock after its last bit.

    Only the bits that come with `of_a_word` count towards a beat.
    `busy` is high from a word's last beat until `answered`, and no beat is offered meanwhile.
    `overrun` tells of a beat that was not taken before the next bit came.
    """
    # Bits gather at the top, and the rest moves a whole group at a time. Yosys follows a chain of
    # flip-flops by recursion, and one of thousands overflows YoWASP's stack. A short beat is all
    # one group.
    in_a_group = beat_bits if beat_bits <= LONGEST_CHAIN else beat_bits // LONGEST_CHAIN + 1
    in_group = wrapping(max(3, index_bits(in_a_group)))
    group = 2 ** len(in_group)
    width = max(beat_bits, group + 1)
    sample, split = unsigned(width), width - group
    beat_start, byte_start = width - beat_bits, width - 8

    # With their padding, a word's first beat and its later ones differ in length.
    first, later = identity.lead + beat_bits, identity.pause + beat_bits
    position = unsigned(lfsr_bits(first))
    positions = lfsr_states(len(position), first)
    first_end, later_end = positions[first - 1], positions[later - 1]
    first_group, later_group = first % group, later % group
    within_word, last_beat, group_starts, complete, afresh = (flag() for _ in range(5))
    pending, taken = flag(), flag()
    counters = [
        lfsr(clk, afresh, of_a_word, position),
        lfsr_cycle(clk, restart, complete, last_beat, beats),
    ]

    @always(clk.posedge)
    def shift() -> None:
        if body.step or body.reading_sequence:
            sample.next[width:split] = concat(body.data, sample[width : split + 1])
        if body.step and group_starts:
            sample.next[split:] = sample[width:group]

    @always(clk.posedge)
    def count() -> None:
        overrun.next = body.step and pending and not taken
        if answered:
            busy.next = False
        if taken:
            pending.next = False
            busy.next = not within_word
        if complete:
            pending.next = True
            within_word.next = not last_beat
        if afresh:
            in_group.next = 0
        elif of_a_word:
            in_group.next = in_group + 1
        if restart:
            within_word.next = False
            pending.next = False
            busy.next = False

    @always_comb
    def locate() -> None:
        if within_word:
            group_starts.next = in_group == later_group
            complete.next = of_a_word and position == later_end
        else:
            group_starts.next = in_group == first_group
            complete.next = of_a_word and position == first_end

    @always_comb
    def offer() -> None:
        to_core.tdata.next = sample[width:beat_start]
        to_core.tvalid.next = pending and not busy
        body.sequence.next = sample[byte_start]

    @always_comb
    def handshake() -> None:
        taken.next = to_core.tvalid and to_core.tready
        afresh.next = restart or complete

    return counters, shift, count, locate, offer, handshake

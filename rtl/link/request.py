"""From the bytes of a request to the beats of its words."""

from myhdl import Signal, always, always_comb, block, concat, instances, intbv

from gatewood.boards.protocol import END, ESCAPE, MARK, START, Identity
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
    last_byte: Wire,
    identity: Identity,
    beat_bits: int,
    beats: int,
) -> Logic:
    """Shifts a body into the sample's register, and offers each beat a clock after its last bit.

    Only the bits that come with `of_a_word` count towards a beat.
    `busy` is high from a word's last beat until `answered`, and no beat is offered meanwhile.
    `overrun` tells of a beat that was not taken before the next bit came. `last_byte` is the
    last eight bits, which at a request's end are its sequence number.
    """
    # Bits gather at the top, and the rest moves a whole group at a time. Yosys follows a chain of
    # flip-flops by recursion, and one of thousands overflows YoWASP's stack.
    group_log = max(3, (beat_bits // LONGEST_CHAIN).bit_length())
    group = 2**group_log
    width = max(beat_bits, group + 1)
    split = width - group
    sample = unsigned(width)
    first, later, last_beat = (
        identity.lead + beat_bits - 1,
        identity.pause + beat_bits - 1,
        beats - 1,
    )
    remaining = Signal(intbv(0, min=0, max=first + 1))
    beat = unsigned(max(last_beat.bit_length(), 1))
    pending, taken = flag(), flag()
    beat_start, byte_start = width - beat_bits, width - 8

    @always(clk.posedge)
    def shift() -> None:
        if body.step:
            sample.next[width:split] = concat(body.data, sample[width : split + 1])
            if remaining[group_log:] == group - 1:
                sample.next[split:] = sample[width:group]

    @always(clk.posedge)
    def count() -> None:
        overrun.next = body.step and pending and not taken
        if answered:
            busy.next = False
        if taken:
            pending.next = False
            busy.next = beat == 0
        if of_a_word:
            if remaining != 0:
                remaining.next = remaining - 1
            else:
                pending.next = True
                if beat == last_beat or last_beat == 0:
                    beat.next = 0
                    remaining.next = first
                else:
                    beat.next = beat + 1
                    remaining.next = later
        if restart:
            remaining.next = first
            beat.next = 0
            pending.next = False
            busy.next = False

    @always_comb
    def offer() -> None:
        to_core.tdata.next = sample[width:beat_start]
        to_core.tvalid.next = pending and not busy
        last_byte.next = sample[width:byte_start]

    @always_comb
    def handshake() -> None:
        taken.next = to_core.tvalid and to_core.tready

    return instances()

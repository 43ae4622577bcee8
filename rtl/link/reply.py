"""From the core's answers to the bytes of a reply."""

from myhdl import always, always_comb, block, concat

from gatewood.boards.protocol import Identity
from gatewood.rtl.lib.lfsr import lfsr_cycle
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.link.crc import crc32
from gatewood.rtl.link.identity import Cursor
from gatewood.rtl.link.request import Body
from gatewood.rtl.link.transport import BitStream

ANSWERS, IDENTITY, SEQUENCE, REQUEST_CRC, REPLY_CRC = PARTS = range(5)


@block
def framer(
    clk: Wire,
    restart: Wire,
    sent: BitStream,
    from_core: Stream,
    body: Body,
    busy: Wire,
    answered: Wire,
    describing: Wire,
    cursor: Cursor,
    identity: Identity,
    answer_bytes: int,
) -> Logic:
    """Sends each answer as the core gives it, and the trailer once the request has ended.

    A beat is taken with a clock of `tready` after its last bit. `answered` is high in that clock
    of an answer's last beat. If `describing`, the description goes before the trailer.
    """
    lanes = len(from_core.tdata) // 8
    earlier_beats, final_lane = divmod(answer_bytes - 1, lanes)
    last_lane, trailer = lanes - 1, identity.description
    last_identity = trailer + len(identity.pack()) - 1
    last_sequence, last_request_crc, last_trailer = (last_identity + more for more in (1, 5, 9))

    # A single one moves up through the parts, and leaves at the top.
    part, index, place = unsigned(len(PARTS)), cursor.index, cursor.place
    lane_bits, reply_check = index_bits(lanes), unsigned(32)
    in_beat, taking = unsigned(lane_bits + 3), sent.tready
    answer_bit, trailer_bit, request_step, reading_reply = (flag() for _ in range(4))
    last_beat, in_last_lane = flag(), flag()
    byte_ends, beat_ends, answers_end, part_ends = (flag() for _ in range(4))
    parts = [
        _shifter(clk, restart, from_core, taking, in_beat, answer_bit),
        lfsr_cycle(clk, restart, from_core.tready, last_beat, earlier_beats + 1),
        crc32(clk, restart, request_step, body.data, body.ended, body.crc),
        crc32(clk, restart, taking, sent.tdata, reading_reply, reply_check),
    ]

    @always_comb
    def steer() -> None:
        in_beat.next = concat(index[lane_bits:], place)
        request_step.next = body.step or (taking and part[REQUEST_CRC])
        body.reading_sequence.next = taking and part[SEQUENCE]
        reading_reply.next = part[REPLY_CRC]
        byte_ends.next = taking and place == 7
        answers_end.next = part[ANSWERS] and body.ended and not busy
        sent.tlast.next = place == 7
        sent.tvalid.next = from_core.tvalid if part[ANSWERS] else part != 0
        sent.tdata.next = answer_bit if part[ANSWERS] else trailer_bit
        if last_beat:
            in_last_lane.next = index[lane_bits:] == final_lane
        else:
            in_last_lane.next = index[lane_bits:] == last_lane

    @always_comb
    def compare() -> None:
        beat_ends.next = byte_ends and part[ANSWERS] and in_last_lane
        part_ends.next = (
            byte_ends
            and not part[ANSWERS]
            and (
                index == last_identity
                or index == last_sequence
                or index == last_request_crc
                or index == last_trailer
            )
        )

    @always(clk.posedge)
    def choose() -> None:
        trailer_bit.next = (
            (part[IDENTITY] and cursor.bit)
            or (part[SEQUENCE] and body.sequence)
            or (part[REQUEST_CRC] and body.crc[0])
            or (part[REPLY_CRC] and reply_check[0])
        )

    @always(clk.posedge)
    def advance() -> None:
        from_core.tready.next = beat_ends and not restart
        answered.next = beat_ends and last_beat and not restart
        if restart:
            place.next = 0
        elif taking:
            place.next = place + 1
        if restart or beat_ends:
            index.next = 0
        elif byte_ends:
            index.next = index + 1
        elif trailer != 0 and answers_end and not describing:
            index.next = trailer
        if restart:
            part.next = 1
        elif answers_end or part_ends:
            part.next = concat(part[REPLY_CRC:], False)

    return parts, steer, compare, choose, advance


@block
def _shifter(
    clk: Wire, restart: Wire, beat: Stream, taking: Wire, position: Wire, bit: Wire
) -> Logic:
    """`bit` is that of the beat at `position`, a clock after `tvalid` rises or `taking` is high.

    A register of half the beat's width is loaded twice, at one LUT4 for two bits. No input is left
    to choose the half, so each stage goes by the bit that would have been shifted into it: a zero
    while the register is clear, and a one after the lower half has left.
    """
    width = len(beat.tdata)
    half, halfway = width // 2, width // 2 - 1
    bits, above, begun, turning, loading = unsigned(half), unsigned(half), flag(), flag(), flag()

    @always(clk.posedge)
    def shift() -> None:
        turning.next = position == halfway
        if restart or beat.tready:
            bits.next = 0
            begun.next = False
        elif taking or (beat.tvalid and not begun):
            begun.next = True
            if loading:
                bits.next = (above & beat.tdata[width:half]) | (~above & beat.tdata[half:])
            else:
                bits.next = above

    @always_comb
    def drive() -> None:
        above.next = concat(begun, bits[half:1])
        loading.next = turning or not begun
        bit.next = bits[0]

    return shift, drive

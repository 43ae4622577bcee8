"""From the core's answers to the bytes of a reply."""

from myhdl import Signal, always, always_comb, block, concat, enum

from gatewood.boards.protocol import Identity
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.link.crc import crc32
from gatewood.rtl.link.identity import Cursor
from gatewood.rtl.link.request import Body
from gatewood.rtl.link.transport import BitStream

Part = enum("ANSWERS", "IDENTITY", "SEQUENCE", "REQUEST_CRC", "REPLY_CRC", "DONE")


@block
def framer(
    clk: Wire,
    restart: Wire,
    sent: BitStream,
    from_core: Stream,
    body: Body,
    sequence: Wire,
    busy: Wire,
    answered: Wire,
    describing: Wire,
    cursor: Cursor,
    identity: Identity,
    answer_bytes: int,
) -> Logic:
    """Sends each answer as the core gives it, and the trailer once the request has ended.

    A beat is read where it stands, and is taken with a clock of `tready` after its last bit.
    `answered` is high in that clock of an answer's last beat. If `describing`, the description
    goes before the trailer.
    """
    last_lane, last_answer = len(from_core.tdata) // 8 - 1, answer_bytes - 1
    trailer = identity.description
    last_identity = trailer + len(identity.pack()) - 1
    last_request_crc, last_trailer = last_identity + 5, trailer + identity.trailer_bytes - 1

    part, index, place = Signal(Part.ANSWERS), cursor.index, cursor.place
    lane = unsigned(max(last_lane.bit_length(), 1))
    in_beat, reply_check = unsigned(len(lane) + 3), unsigned(32)
    taking = sent.tready
    request_step, reading_reply = flag(), flag()

    request_crc = crc32(clk, restart, request_step, body.data, body.ended, body.crc)
    reply_crc = crc32(clk, restart, taking, sent.tdata, reading_reply, reply_check)

    @always_comb
    def steer() -> None:
        in_beat.next = concat(lane, place)
        request_step.next = body.step or (taking and part == Part.REQUEST_CRC)
        reading_reply.next = part == Part.REPLY_CRC
        sent.tlast.next = place == 7
        sent.tvalid.next = from_core.tvalid if part == Part.ANSWERS else part != Part.DONE

    @always(clk.posedge)
    def choose() -> None:
        if part == Part.ANSWERS:
            sent.tdata.next = from_core.tdata[in_beat]
        elif part == Part.IDENTITY:
            sent.tdata.next = cursor.bit
        elif part == Part.SEQUENCE:
            sent.tdata.next = sequence[place]
        elif part == Part.REQUEST_CRC:
            sent.tdata.next = body.crc[0]
        else:
            sent.tdata.next = reply_check[0]

    @always(clk.posedge)
    def advance() -> None:
        from_core.tready.next = False
        answered.next = False
        if taking:
            place.next = place + 1
        if restart:
            place.next = 0
            part.next = Part.ANSWERS
            index.next = 0
            lane.next = 0
        elif taking and place == 7:
            index.next = index + 1
            if part == Part.ANSWERS:
                if lane == last_lane or index == last_answer or last_lane == 0:
                    lane.next = 0
                    from_core.tready.next = True
                else:
                    lane.next = lane + 1
                if index == last_answer:
                    index.next = 0
                    answered.next = True
            elif index == last_identity:
                part.next = Part.SEQUENCE
            elif part == Part.SEQUENCE:
                part.next = Part.REQUEST_CRC
            elif index == last_request_crc:
                part.next = Part.REPLY_CRC
            elif index == last_trailer:
                part.next = Part.DONE
        elif part == Part.ANSWERS and body.ended and not busy:
            part.next = Part.IDENTITY
            if trailer != 0 and not describing:
                index.next = trailer

    return request_crc, reply_crc, steer, choose, advance

"""From the body of a load to a core's write port."""

from myhdl import always, always_comb, block, concat

from gatewood.boards.protocol import CRC_RESIDUE
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.signals import wrapping
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned
from gatewood.rtl.link.loading import Header
from gatewood.rtl.link.request import Body
from gatewood.rtl.tables import Tables


@block
def request_kind(clk: Wire, restart: Wire, body: Body, describing: Wire, loading: Wire) -> Logic:
    """One mark before a request's body asks for the description, and two begin a load."""
    begun = flag()

    @always(clk.posedge)
    def count() -> None:
        if body.step:
            begun.next = True
        if body.mark and not begun and not loading:
            describing.next = not describing
            loading.next = describing
        if restart:
            begun.next = False
            describing.next = False
            loading.next = False

    return count


@block
def writer(
    clk: Wire,
    loading: Wire,
    body: Body,
    to_core: WritePort,
    to_identity: WritePort,
    broken: Wire,
    tables: Tables,
) -> Logic:
    """Writes each word a clock after its last bit. The final page goes `to_identity`.

    `broken` is high from the start of a load until one has ended with the right CRC.
    """
    fields, index_width, data_width = Header.of(tables), tables.index_bits, tables.data_bits
    index_start = fields.last_bit
    page_start = index_start + fields.last_index
    final = page_start + fields.page
    # A lone 1 is pushed ahead of the header's bits, and reaches the top as they become whole.
    whole = final + 1
    header, data = unsigned(whole + 1, 1), unsigned(max(8, data_width))
    index, bit, kept = wrapping(fields.last_index), wrapping(fields.last_bit), len(data) - 1
    storing, finished, of_a_word, word_ends, page_ends = (flag() for _ in range(5))

    @always_comb
    def compare() -> None:
        of_a_word.next = body.step and header[whole]
        word_ends.next = body.step and header[whole] and bit == header[index_start:]
        page_ends.next = storing and index == header[page_start:index_start]

    # Each register has one condition that clears it, which its flip-flops then do without a LUT.
    @always(clk.posedge)
    def follow() -> None:
        storing.next = word_ends and not finished
        if body.step:
            data.next = concat(data[kept:], body.data)
        if page_ends or not loading:
            header.next = 1
            index.next = 0
        else:
            if body.step and not header[whole]:
                header.next = concat(header[whole:], body.data)
            if storing:
                index.next = index + 1
        if word_ends or not loading:
            bit.next = 0
        elif of_a_word:
            bit.next = bit + 1
        if page_ends:
            finished.next = header[final]
        if not loading:
            finished.next = False
        elif not finished:
            broken.next = True
        # As the reply reads the CRC out, ones come in at its top. The residue has a zero there.
        elif body.ended and body.crc == CRC_RESIDUE:
            broken.next = False

    @always_comb
    def drive() -> None:
        to_core.enable.next = storing and not header[final]
        to_core.address.next = concat(header[final:page_start], index[index_width:])
        to_core.data.next = data[data_width:]
        to_identity.enable.next = storing and header[final]
        to_identity.address.next = index[4:]
        to_identity.data.next = data[8:]

    return compare, follow, drive

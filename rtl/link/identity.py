"""Where a board keeps what it says of itself: in logic, or in block RAM if a load may change it."""

from myhdl import Constant, always_comb, block, concat, intbv

from gatewood.boards.protocol import HASH_BYTES, MARKER, Identity
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.signals import index_bits, widened, wrapping
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned
from gatewood.rtl.tables import Table, table_ram


class Cursor:
    """Within a clock, `bit` is bit `place` of byte `index` of the description and trailer."""

    def __init__(self, most_bytes: int) -> None:
        self.index, self.place, self.bit = unsigned(index_bits(most_bytes)), wrapping(3), flag()


@block
def fixed_identity(cursor: Cursor, identity: Identity) -> Logic:
    content = identity.pack()
    width = index_bits(len(content))
    bits = Constant(intbv(int.from_bytes(content, "little"))[8 << width :])
    position = unsigned(width + 3)

    @always_comb
    def locate() -> None:
        position.next = concat(cursor.index[width:], cursor.place)

    @always_comb
    def choose() -> None:
        cursor.bit.next = bits[position]

    return locate, choose


@block
def stored_identity(
    clk: Wire, cursor: Cursor, write: WritePort, broken: Wire, identity: Identity, table: Table
) -> Logic:
    """While `broken`, the model's hash reads as zeros.

    Writes reach only the description's first eight bytes and the hash, so that no damaged load
    can make a board unrecognisable.
    """
    width, row = index_bits(table.depth), (identity.description + len(MARKER)) // HASH_BYTES
    own = WritePort(write.enable, unsigned(width), unsigned(8))
    index, address, byte = widened(cursor.index, width), unsigned(width), unsigned(8)
    hash_row = Constant(intbv(row)[width - 3 :])

    @always_comb
    def locate() -> None:
        address.next = index[width:]
        own.data.next = write.data[8:]
        if write.address[3]:
            own.address.next = concat(hash_row, write.address[3:])
        else:
            own.address.next = write.address[3:]

    @always_comb
    def choose() -> None:
        cursor.bit.next = byte[cursor.place] and not (broken and address[width:3] == row)

    return locate, choose, table_ram(clk, address, byte, table, own)

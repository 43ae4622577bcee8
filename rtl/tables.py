"""The memories that hold a reloadable core's model, and the one port that writes them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from myhdl import always, always_comb, block

from gatewood.models.errors import InputError
from gatewood.rtl.lib.memory import WritePort, memory
from gatewood.rtl.lib.signals import index_bits, widened
from gatewood.rtl.lib.stream import Logic, Wire, flag, named, unsigned

Capacity = Mapping[str, int | str]
"""Sizes by name, such as {"literals": 512}, and every other choice that shaped a build."""


def check_fit(needs: Capacity, capacity: Capacity, exact: Sequence[str] = ()) -> None:
    """A number may be below the capacity's, unless it is named in `exact`. Text must be equal."""
    misfits = []
    for name, needed in needs.items():
        held, label = capacity.get(name), name.replace("_", " ")
        if isinstance(needed, str) or not isinstance(held, int):
            if needed != held:
                misfits.append(f"its {label} is {needed}, and the build's is {held or 'none'}")
        elif needed > held or (name in exact and needed != held):
            verb = "has" if name in exact else "holds"
            misfits.append(f"it needs {needed:,} {label}, and the build {verb} {held:,}")
    if misfits:
        raise InputError(
            f"the model does not fit: {'; '.join(misfits)}. "
            "Train a model that does, or build this one afresh"
        )


@dataclass(frozen=True)
class Table:
    """One memory. Its width and depth come from the capacity, and its content from the model."""

    name: str
    width: int
    depth: int
    content: tuple[int, ...]
    """Unsigned words. A load leaves those beyond it as they were, so they must not matter."""
    columns: int | None = None
    """If set, only so many low bits of the words matter, and a load goes a column at a time."""

    def __post_init__(self) -> None:
        if len(self.content) > self.depth or any(word >> self.width for word in self.content):
            raise ValueError(f"{self.name} overflows {self.depth} words of {self.width} bits")

    @property
    def words(self) -> tuple[int, ...]:
        """What the memory holds at power-up."""
        return self.content + (0,) * (self.depth - len(self.content))

    @property
    def write_bits(self) -> int:
        return self.width if self.columns is None else 1

    @property
    def address_bits(self) -> int:
        """Of a write: the word's index, and above it the column's if there are columns."""
        return index_bits(self.depth) + (0 if self.columns is None else index_bits(self.width))

    def runs(self) -> Iterator[tuple[int, Sequence[int]]]:
        """Each first address, and the data for the addresses from there on."""
        if self.columns is None:
            yield 0, self.content
        for column in range(self.columns or 0):
            yield column << index_bits(self.depth), [word >> column & 1 for word in self.content]


class Tables(tuple[Table, ...]):
    """A write's address is a table's number, above the address in that table."""

    @property
    def offset_bits(self) -> int:
        return max(table.address_bits for table in self)

    @property
    def address_bits(self) -> int:
        return self.offset_bits + index_bits(len(self))

    @property
    def data_bits(self) -> int:
        return max(table.write_bits for table in self)

    def write_port(self) -> WritePort:
        return WritePort(flag(), unsigned(self.address_bits), unsigned(self.data_bits))

    def writes(self) -> Iterator[tuple[int, int]]:
        """The address and data of each write that loads the model."""
        for number, table in enumerate(self):
            for first, run in table.runs():
                yield from enumerate(run, (number << self.offset_bits) + first)


@block
def table_memory(
    clk: Wire, address: Wire, data: Wire, tables: Tables, name: str, write: WritePort | None
) -> Logic:
    """`data` answers `address` a clock later. With no `write` port it is a ROM."""
    number = [table.name for table in tables].index(name)
    table = tables[number]
    if write is None:
        return named(f"{name}_rom", memory(clk, address, data, table.words))
    build = _by_words if table.columns is None else _by_columns
    return build(clk, address, data, write, table, number, tables.offset_bits)


@block
def table_ram(clk: Wire, address: Wire, data: Wire, table: Table, write: WritePort) -> Logic:
    """In the HDL its array is `table_NAME_words`."""
    return named(f"table_{table.name}", memory(clk, address, data, table.words, write))


@block
def _by_words(
    clk: Wire, address: Wire, data: Wire, write: WritePort, table: Table, number: int, low: int
) -> Logic:
    high, depth_bits, width = len(write.address), index_bits(table.depth), table.width
    own = WritePort(flag(), unsigned(depth_bits), unsigned(width))

    @always_comb
    def select() -> None:
        own.enable.next = write.enable and write.address[high:low] == number
        own.address.next = write.address[depth_bits:]
        own.data.next = write.data[width:]

    return select, table_ram(clk, address, data, table, own)


@block
def _by_columns(
    clk: Wire, address: Wire, data: Wire, write: WritePort, table: Table, number: int, low: int
) -> Logic:
    """Block RAM has no write of one bit, so the word is read, and written back a clock later."""
    high, depth_bits, width = len(write.address), index_bits(table.depth), table.width
    own = WritePort(flag(), unsigned(depth_bits), unsigned(width))
    column, level = unsigned(index_bits(width)), flag()
    wanted, index, top = widened(address, depth_bits), unsigned(depth_bits), table.address_bits

    @always(clk.posedge)
    def hold() -> None:
        own.enable.next = write.enable and write.address[high:low] == number
        own.address.next = write.address[depth_bits:]
        column.next = write.address[top:depth_bits]
        level.next = write.data[0]

    @always_comb
    def choose() -> None:
        if write.enable:
            index.next = write.address[depth_bits:]
        else:
            index.next = wanted

    @always_comb
    def change() -> None:
        for place in range(width):
            own.data.next[place] = level if column == place else data[place]

    return hold, choose, change, table_ram(clk, index, data, table, own)

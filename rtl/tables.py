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
    def column_bits(self) -> int:
        return 0 if self.columns is None else index_bits(self.width)

    def runs(self) -> Iterator[Sequence[int]]:
        """The data of its writes: all the words, or each column's bits."""
        if self.columns is None:
            yield self.content
        for column in range(self.columns or 0):
            yield [word >> column & 1 for word in self.content]


class Tables(tuple[Table, ...]):
    """A write's address is a page, which names a table and a column, above a word's index."""

    @property
    def index_bits(self) -> int:
        return index_bits(max(table.depth for table in self))

    @property
    def column_bits(self) -> int:
        return max(table.column_bits for table in self)

    @property
    def page_bits(self) -> int:
        return index_bits(len(self)) + self.column_bits

    @property
    def address_bits(self) -> int:
        return self.page_bits + self.index_bits

    @property
    def data_bits(self) -> int:
        return max(table.write_bits for table in self)

    def write_port(self) -> WritePort:
        return WritePort(flag(), unsigned(self.address_bits), unsigned(self.data_bits))

    def pages(self) -> Iterator[tuple[int, Table, Sequence[int]]]:
        """Each page that the model fills, with its table and its data from index 0 on."""
        for number, table in enumerate(self):
            for page, run in enumerate(table.runs(), number << self.column_bits):
                yield page, table, run

    def writes(self) -> Iterator[tuple[int, int]]:
        """The address and data of each write that loads the model."""
        for page, _, run in self.pages():
            yield from enumerate(run, page << self.index_bits)


@block
def table_memory(
    clk: Wire, address: Wire, data: Wire, tables: Tables, name: str, write: WritePort | None
) -> Logic:
    """`data` answers `address` a clock later. With no `write` port it is a ROM."""
    number = [table.name for table in tables].index(name)
    table = tables[number]
    if write is None:
        return named(f"table_{name}", memory(clk, address, data, table.words))
    build = _by_words if table.columns is None else _by_columns
    return build(clk, address, data, write, tables, number)


@block
def table_ram(clk: Wire, address: Wire, data: Wire, table: Table, write: WritePort) -> Logic:
    """In the HDL its array is `table_NAME_words`."""
    return named(f"table_{table.name}", memory(clk, address, data, table.words, write))


@block
def _by_words(
    clk: Wire, address: Wire, data: Wire, write: WritePort, tables: Tables, number: int
) -> Logic:
    table, low = tables[number], tables.index_bits + tables.column_bits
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
    clk: Wire, address: Wire, data: Wire, write: WritePort, tables: Tables, number: int
) -> Logic:
    """Block RAM has no write of one bit, so the word is read, and written back a clock later."""
    table, first, low = tables[number], tables.index_bits, tables.index_bits + tables.column_bits
    high, depth_bits, width = len(write.address), index_bits(table.depth), table.width
    own = WritePort(flag(), unsigned(depth_bits), unsigned(width))
    column, level = unsigned(tables.column_bits), flag()
    wanted, index = widened(address, depth_bits), unsigned(depth_bits)

    @always(clk.posedge)
    def hold() -> None:
        own.enable.next = write.enable and write.address[high:low] == number
        own.address.next = write.address[depth_bits:]
        column.next = write.address[low:first]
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

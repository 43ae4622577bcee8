"""A chip's pins and clock, in the constraint format of its family."""

from gatewood.boards.board import Board
from gatewood.rtl.top import Top


def port_pins(top: Top | Board) -> dict[str, str]:
    """The pin of each bit of the top's ports."""
    ports = top.ports if isinstance(top, Top) else top.ports()
    return {bit: pin for port, pins in ports.items() for bit, pin in _bus(port, pins).items()}


def _bus(port: str, pins: tuple[str, ...]) -> dict[str, str]:
    """nextpnr gives a port of one bit no index."""
    if len(pins) == 1:
        return {port: pins[0]}
    return {f"{port}[{index}]": pin for index, pin in enumerate(pins)}


def pcf(top: Top | Board) -> str:
    board = top.board if isinstance(top, Top) else top
    lines = [f"set_io {port} {pin}" for port, pin in port_pins(top).items()]
    return "\n".join([*lines, f"set_frequency clk {board.clock_hz / 1e6}", ""])


def lpf(top: Top | Board) -> str:
    board = top.board if isinstance(top, Top) else top
    lines = []
    for port, pin in port_pins(top).items():
        standard = (pin in board.led_pins and board.led_io_standard) or board.io_standard
        # With no adapter plugged in, the line must still read as idle.
        extra = " PULLMODE=UP" if port == "rx" else ""
        if pin in board.high_pins and standard == "LVCMOS33":
            # The weakest drive: on some revisions of a board, another chip may drive the pin.
            extra = " DRIVE=4"
        lines.append(f'LOCATE COMP "{port}" SITE "{pin}";')
        lines.append(f'IOBUF PORT "{port}" IO_TYPE={standard}{extra};')
    return "\n".join([*lines, f'FREQUENCY PORT "clk" {board.clock_hz / 1e6} MHZ;', ""])

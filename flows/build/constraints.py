"""A chip's pins and clock, in the constraint format of its family."""

from gatewood.boards.board import Board, Ports, port_pins

PULLED_UP = ("rx", "spi_cs_n", "sensor_miso")
"""With nothing plugged in, these must still read as idle."""


def pcf(board: Board, ports: Ports) -> str:
    lines = [
        f"set_io {'-pullup yes ' * (bit in PULLED_UP)}{bit} {pin}"
        for bit, pin in port_pins(ports).items()
    ]
    clock = [f"set_frequency clk {board.clock_hz / 1e6}"] * ("clk" in ports)
    return "\n".join([*lines, *clock, ""])


def lpf(board: Board, ports: Ports) -> str:
    lines = []
    for bit, pin in port_pins(ports).items():
        standard = (pin in board.led_pins and board.led_io_standard) or board.io_standard
        extra = " PULLMODE=UP" if bit in PULLED_UP else ""
        if pin in board.high_pins and standard == "LVCMOS33":
            # The weakest drive: on some revisions of a board, another chip may drive the pin.
            extra = " DRIVE=4"
        lines.append(f'LOCATE COMP "{bit}" SITE "{pin}";')
        lines.append(f'IOBUF PORT "{bit}" IO_TYPE={standard}{extra};')
    clock = [f'FREQUENCY PORT "clk" {board.clock_hz / 1e6} MHZ;'] * ("clk" in ports)
    return "\n".join([*lines, *clock, ""])

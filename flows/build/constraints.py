"""A board's pins and clock, in the constraint format of its family."""

from gatewood.boards.board import Board


def port_pins(board: Board) -> dict[str, str]:
    """The pin of each bit of the top's ports."""
    return {
        "clk": board.clock_pin,
        "rx": board.rx_pin,
        "tx": board.tx_pin,
        **_bus("leds", board.led_pins),
        **_bus("high", board.high_pins),
    }


def _bus(port: str, pins: tuple[str, ...]) -> dict[str, str]:
    """nextpnr gives a port of one bit no index."""
    if len(pins) == 1:
        return {port: pins[0]}
    return {f"{port}[{index}]": pin for index, pin in enumerate(pins)}


def pcf(board: Board) -> str:
    lines = [f"set_io {port} {pin}" for port, pin in port_pins(board).items()]
    return "\n".join([*lines, f"set_frequency clk {board.clock_hz / 1e6}", ""])


def lpf(board: Board) -> str:
    lines = []
    for port, pin in port_pins(board).items():
        standard = (pin in board.led_pins and board.led_io_standard) or board.io_standard
        # With no adapter plugged in, the line must still read as idle.
        extra = " PULLMODE=UP" if port == "rx" else ""
        if pin in board.high_pins and standard == "LVCMOS33":
            # The weakest drive: on some revisions of a board, another chip may drive the pin.
            extra = " DRIVE=4"
        lines.append(f'LOCATE COMP "{port}" SITE "{pin}";')
        lines.append(f'IOBUF PORT "{port}" IO_TYPE={standard}{extra};')
    return "\n".join([*lines, f'FREQUENCY PORT "clk" {board.clock_hz / 1e6} MHZ;', ""])

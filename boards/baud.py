"""The baud rates that both a chip's clock and its board's serial bridge can make."""

from gatewood.boards.board import Board
from gatewood.boards.protocol import BAUD_TOLERANCE, BYTE_BITS
from gatewood.models.errors import InputError

USUAL_RATES = (3_000_000, 2_000_000, 1_000_000, 921_600, 500_000, 460_800, 115_200, 9600)
DIVIDER_ERROR = 0.015
"""How far a divider, in the chip or in the bridge, may miss the rate."""
FTDI_TOP_RATES = {"0403:6010": 12e6, "0403:6014": 12e6, "0403:6001": 3e6, "0403:6015": 3e6}
"""By USB id: the FT2232H, FT232H, FT232R and FT231X."""


def check_baud(board: Board, clock_hz: float, baud: int) -> None:
    if not _clock_makes(clock_hz, baud):
        culprit = f"a clock of {clock_hz / 1e6:g} MHz"
    elif not _bridge_makes(board, baud):
        culprit = f"the serial bridge of {board.name}"
    else:
        return
    rates = board.baud_rates or USUAL_RATES
    good = [
        str(rate) for rate in rates if _clock_makes(clock_hz, rate) and _bridge_makes(board, rate)
    ]
    remedy = f"--baud {', '.join(good)}" if good else "another --mhz"
    raise InputError(f"{culprit} cannot make {baud} baud; try {remedy}")


def _clock_makes(clock_hz: float, baud: int) -> bool:
    if not 300 <= baud <= clock_hz / 4:
        return False
    clocks = round(clock_hz / baud)
    error = abs(clock_hz / clocks / baud - 1)
    # By the middle of the stop bit, drift and a clock's uncertainty must be within half a bit.
    drift = (BYTE_BITS - 0.5) * (BAUD_TOLERANCE + error)
    return drift + 1 / clocks <= 0.5 and error <= DIVIDER_ERROR


def _bridge_makes(board: Board, baud: int) -> bool:
    """An FTDI chip divides its top rate by 1, by 1.5, or by any number of eighths from 2 up."""
    if board.baud_rates:
        return baud in board.baud_rates
    if top := FTDI_TOP_RATES.get(board.serial_usb_id):
        divisors = 1, 1.5, max(2, round(8 * top / baud) / 8)
        return any(abs(top / divisor / baud - 1) <= DIVIDER_ERROR for divisor in divisors)
    return True

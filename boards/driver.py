"""A board on a serial port, as a Python object that predicts."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import serial
from numpy.typing import NDArray
from serial.tools.list_ports import comports

from gatewood.boards.board import Board, board_names, load_board
from gatewood.boards.protocol import BYTE_BITS, DEFAULT_BAUD
from gatewood.boards.session import LinkError, Session, SilenceError
from gatewood.models.encoding.words import Words, byte_count
from gatewood.models.errors import InputError
from gatewood.models.model import Model
from gatewood.models.modelfile import fingerprint
from gatewood.models.progress import progress_bar

DEFAULT_TIMEOUT = 5.0
WRITE_BYTES = 4096


class Device:
    """A board that holds `model`. Opening it checks that it does.

    With no `port`, the one that has the USB id of `board`, or of any known board, is taken.
    `timeout` is the seconds of silence, beyond what the line's speed explains, that end a call.
    """

    def __init__(
        self,
        model: Model,
        port: str | None = None,
        baud: int = DEFAULT_BAUD,
        board: Board | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        if not (baud > 0 and timeout > 0):
            raise InputError(
                f"the baud rate and time-out must be above 0, not {baud} and {timeout}"
            )
        self.model, self.baud = model, baud
        self.port = str(port) if port else find_port(board)
        self._line = _SerialLine(self.port, baud, timeout)
        try:
            with self._explaining():
                sizes = model.input_bits, model.output_bits
                self._session = Session(self._line, fingerprint(model), *sizes, timeout)
        except BaseException:
            self.close()
            raise

    def evaluate(self, inputs: Words) -> Words:
        """The board's output word for each input word."""
        width = byte_count(self.model.input_bits)
        if inputs.ndim != 2 or inputs.shape[1] != width:
            raise InputError(f"input words must have the shape (rows, {width}), not {inputs.shape}")
        with self._explaining(), progress_bar("Asking the board", len(inputs), unit="row") as bar:
            return self._session.evaluate(inputs, bar.update)

    def predict(self, rows: Any) -> NDArray:
        """The board's answer for each row of a table, DataFrame or array."""
        from gatewood.models.data.table import as_table

        return self.model.decode(self.evaluate(self.model.encode(as_table(rows))))

    def close(self) -> None:
        self._line.serial.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except SilenceError as error:
            raise SilenceError(
                f"timed out on {self.port} at {self.baud} baud: {error}. Check that the board is "
                "powered and flashed, that this is its serial port and not its programmer's, that "
                "--baud is what it was built with, and the wiring notes of `gatewood boards`"
            ) from None
        except OSError as error:
            raise LinkError(f"lost {self.port}; check its cable. The cause: {error}") from error


def find_port(board: Board | None = None) -> str:
    """The one serial port with the USB id of this board, or of any known board."""
    boards = [board] if board else [load_board(name) for name in board_names()]
    ports = sorted(comports(), key=lambda port: port.device)
    found = [port.device for port in ports if any(_belongs(port, board) for board in boards)]
    if len(found) == 1:
        return found[0]
    if found:
        raise LinkError(f"the board may be on {' or '.join(found)}; choose with --port")
    others = ", ".join(port.device for port in ports if port.vid is not None)
    raise LinkError(
        f"no serial port has the USB id of {board.name if board else 'a known board'}; "
        f"plug the board in, or name its port with --port (USB ports here: {others or 'none'})"
    )


def _belongs(port: Any, board: Board) -> bool:
    """A bridge of several channels has a port for each, and a location that ends in its number."""
    channel, location = board.serial_usb_interface, port.location or ""
    on_channel = not channel or ":" not in location or location.endswith(f".{channel}")
    return (port.vid, port.pid) == board.usb_id and on_channel


class _SerialLine:
    latency = 0.25
    """Far above the 16 ms for which an FTDI bridge holds a short reply back."""

    def __init__(self, port: str, baud: int, timeout: float) -> None:
        self.baud = baud
        # A write may have to wait for the whole of the system's buffer to drain.
        write_timeout = timeout + 2 * WRITE_BYTES * BYTE_BITS / baud
        try:
            self.serial = serial.Serial(
                port, baud, timeout=0.02, write_timeout=write_timeout, exclusive=True
            )
        except (OSError, ValueError, OverflowError) as error:
            remedy = {
                errno.ENOENT: "there is no such port; plug the board in, or leave out --port",
                errno.EACCES: "permission denied; join its group (often dialout) and log in again",
                errno.EBUSY: "another program is using it; close that one",
                errno.EAGAIN: "another program is using it; close that one",
            }.get(getattr(error, "errno", 0), f"check --port and --baud. The cause: {error}")
            raise LinkError(f"cannot open {port}: {remedy}") from error

    def write(self, content: bytes) -> None:
        try:
            for first in range(0, len(content), WRITE_BYTES):
                self.serial.write(content[first : first + WRITE_BYTES])
        except serial.SerialTimeoutException:
            raise SilenceError("the port takes no more bytes") from None

    def read(self) -> bytes:
        return self.serial.read(self.serial.in_waiting or 1)

    def now(self) -> float:
        return time.monotonic()

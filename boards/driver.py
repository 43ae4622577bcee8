"""A board on a serial port, as a Python object that predicts."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

import serial
from numpy.typing import NDArray
from serial.tools.list_ports import comports

from gatewood.boards.board import Board, built_in_boards
from gatewood.boards.protocol import BYTE_BITS, DEFAULT_BAUD
from gatewood.boards.session import LinkError, Session, SilenceError
from gatewood.models.encoding.words import Words, byte_count
from gatewood.models.errors import InputError
from gatewood.models.model import Fitted, Model, as_model
from gatewood.models.modelfile import fingerprint
from gatewood.models.progress import progress_bar

DEFAULT_TIMEOUT = 5.0
WRITE_BYTES = 1024
"""The port is read between writes of this many: Linux holds 4 KB, and then a bridge drops bytes."""


class PortError(LinkError):
    """The serial port is not there, or cannot be opened."""


class Device:
    """A board that holds `model`. Opening it checks that it does.

    With no `port`, the one that has the USB id of `board`, or of any known board, is taken.
    With no `baud`, each board's default is tried, that of `board` first.
    `timeout` is the seconds of silence, beyond what the line's speed explains, that end a call.
    """

    def __init__(
        self,
        model: Model | Fitted,
        port: str | None = None,
        baud: int | None = None,
        board: Board | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        if not ((baud is None or baud > 0) and timeout > 0):
            raise InputError(
                f"the baud rate and time-out must be above 0, not {baud} and {timeout}"
            )
        defaults = [board.baud if board else DEFAULT_BAUD, *(b.baud for b in built_in_boards())]
        self._rates = [baud] if baud else list(dict.fromkeys(defaults))
        self.model, self.port = as_model(model), str(port) if port else find_port(board)
        self._line = _SerialLine(self.port, timeout)
        try:
            with self._explaining():
                self._session = self._connect(timeout)
        except BaseException:
            self.close()
            raise
        self._session.timeout, self.baud = timeout, self._line.baud
        self._rates = [self.baud]

    def _connect(self, timeout: float) -> Session:
        """A board answers at once, so each rate gets a moment before the likeliest gets longer."""
        model, line = self.model, self._line
        design = fingerprint(model), model.input_bits, model.output_bits
        for rate in self._rates if len(self._rates) > 1 else ():
            with suppress(SilenceError, PortError):
                line.set_baud(rate)
                return Session(line, *design, min(line.latency, timeout))
        line.set_baud(self._rates[0])
        return Session(line, *design, timeout)

    def evaluate(self, inputs: Words) -> Words:
        """The board's output word for each input word."""
        width = byte_count(self.model.input_bits)
        if inputs.ndim != 2 or inputs.shape[1] != width:
            raise InputError(f"input words must have the shape (rows, {width}), not {inputs.shape}")
        with self._explaining(), progress_bar("Asking the board", len(inputs), unit="row") as bar:
            return self._session.evaluate(inputs, bar.update)

    def rows_within(self, seconds: float) -> int:
        """How many rows the line and the core get through in this time at worst, and at least 1."""
        return max(1, int(seconds * self.baud / BYTE_BITS / self._session.identity.word_bytes))

    def predict(self, rows: Any) -> NDArray:
        """The board's answer for each row of a table, DataFrame or array."""
        from gatewood.models.data.table import as_table

        return self.model.decode(self.evaluate(self.model.encode(as_table(rows, self.model.kind))))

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
            rates = " or ".join(map(str, self._rates))
            raise SilenceError(
                f"timed out on {self.port} at {rates} baud: {error}. Check that the board is "
                "powered and flashed, that this is its serial port and not its programmer's, that "
                "--baud is what it was built with, and the wiring notes of `gatewood boards`"
            ) from None
        except OSError as error:
            raise LinkError(f"lost {self.port}; check its cable. The cause: {error}") from error


def find_port(board: Board | None = None) -> str:
    """The one serial port with the USB id of this board, or of any known board."""
    boards = [board] if board else built_in_boards()
    ports = sorted(comports())
    found = [port.device for port in ports if any(_belongs(port, b, ports) for b in boards)]
    if len(found) == 1:
        return found[0]
    if found:
        raise LinkError(f"the board may be on {' or '.join(found)}; choose with --port")
    others = ", ".join(port.device for port in ports if port.vid is not None)
    raise PortError(
        f"no serial port has the USB id of {board.name if board else 'a known board'}; "
        f"plug the board in, or name its port with --port (USB ports here: {others or 'none'})"
    )


def _belongs(port: Any, board: Board, ports: list[Any]) -> bool:
    """A bridge of several channels has a port for each, which each system marks in its own way."""
    channel = board.serial_usb_interface
    if (port.vid, port.pid) != board.usb_id or not channel:
        return (port.vid, port.pid) == board.usb_id
    if ":" in (port.location or ""):
        # Linux ends the location with the channel.
        return port.location.endswith(f".{channel}")

    def bridge(port: Any) -> object:
        # macOS gives all channels one location. FTDI's Windows driver gives none, but adds a
        # letter to the serial number.
        return port.vid, port.pid, port.location or (port.serial_number or "")[:-1]

    siblings = [other for other in ports if bridge(other) == bridge(port)]
    siblings.sort(key=lambda other: other.serial_number or "")
    return len(siblings) == 1 or siblings.index(port) == channel


class _SerialLine:
    latency = 0.25
    """Far above the 16 ms for which an FTDI bridge holds a short reply back."""
    baud: int

    def __init__(self, port: str, timeout: float) -> None:
        self._timeout, self._unread = timeout, b""
        self.serial = serial.Serial(timeout=0.02, exclusive=True)
        # A UPduino wires DTR to its flash's select, which the FPGA holds high. Linux still asserts
        # DTR from the opening of the port until pyserial's next call.
        self.serial.port, self.serial.dtr, self.serial.rts = port, False, False
        try:
            self.serial.open()
        except (OSError, ValueError) as error:
            remedy = {
                errno.ENOENT: "there is no such port; plug the board in, or leave out --port",
                errno.EACCES: "permission denied; join its group (often dialout) and log in again",
                errno.EBUSY: "another program is using it; close that one",
                errno.EAGAIN: "another program is using it; close that one",
            }.get(getattr(error, "errno", 0), f"check --port. The cause: {error}")
            raise PortError(f"cannot open {port}: {remedy}") from error

    def set_baud(self, baud: int) -> None:
        try:
            self.serial.baudrate = self.baud = baud
        except (OSError, ValueError, OverflowError) as error:
            raise PortError(f"{self.serial.port} refuses {baud} baud; check --baud") from error
        # A write may have to wait for the whole of the system's buffer to drain.
        self.serial.write_timeout = self._timeout + 8 * WRITE_BYTES * BYTE_BITS / baud

    def write(self, content: bytes) -> None:
        try:
            for first in range(0, len(content), WRITE_BYTES):
                self.serial.write(content[first : first + WRITE_BYTES])
                self._unread += self.serial.read(self.serial.in_waiting)
        except serial.SerialTimeoutException:
            raise SilenceError("the port takes no more bytes") from None

    def read(self) -> bytes:
        content, self._unread = self._unread, b""
        return content or self.serial.read(self.serial.in_waiting or 1)

    def now(self) -> float:
        return time.monotonic()

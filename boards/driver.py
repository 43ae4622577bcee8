"""A board on a serial port or an SPI bus, as a Python object that predicts."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import serial
from numpy.typing import NDArray
from serial.tools.list_ports import comports

from gatewood.boards.board import Board, built_in_boards
from gatewood.boards.protocol import BYTE_BITS, DEFAULT_BAUD, short_hash
from gatewood.boards.session import LinkError, Session, SilenceError
from gatewood.models.encoding.words import Words, byte_count
from gatewood.models.errors import InputError
from gatewood.models.model import Fitted, Model, as_model
from gatewood.models.modelfile import fingerprint
from gatewood.models.progress import progress_bar
from gatewood.models.scoring import Scoring, builds_of

DEFAULT_TIMEOUT = 5.0
WRITE_BYTES = 1024
"""The port is read between writes of this many: Linux holds 4 KB, and then a bridge drops bytes."""


class PortError(LinkError):
    """The serial port is not there, or cannot be opened."""


class Device:
    """A board that holds `model`. Opening it checks that it does. With no model it can only `load`.

    With no `port`, the one that has the USB id of `board`, or of any known board, is taken.
    With no `baud`, each board's default is tried, that of `board` first.
    `timeout` is the seconds of silence, beyond what the line's speed explains, that end a call.
    If the board was built to give scores, the attribute `model` is the one whose answers have them.
    """

    model: Model

    def __init__(
        self,
        model: Model | Fitted | None = None,
        port: str | None = None,
        baud: int | None = None,
        board: Board | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        threshold: int | None = None,
    ) -> None:
        if not ((baud is None or baud > 0) and timeout > 0):
            raise InputError(
                f"the baud rate and time-out must be above 0, not {baud} and {timeout}"
            )
        expected = None if model is None else as_model(model)
        self.port = str(port) if port else find_port(board)
        self._line, self._threshold = open_line(self.port, timeout), 0
        defaults = [board.baud if board else DEFAULT_BAUD, *(b.baud for b in built_in_boards())]
        self._rates = [baud] if baud else list(dict.fromkeys(defaults))
        if not isinstance(self._line, _SerialLine):
            self._rates = [baud or self._line.baud]
        try:
            with self._explaining():
                self._session = self._connect(timeout)
            if expected:
                self._expect(self._build_held(expected))
            if threshold is not None:
                self.threshold = threshold
        except BaseException:
            self.close()
            raise
        self._session.timeout, self.baud = timeout, self._line.baud
        self._rates = [self.baud]

    def _connect(self, timeout: float) -> Session:
        """A board answers at once, so each rate gets a moment before the likeliest gets longer."""
        line = self._line
        for rate in self._rates if len(self._rates) > 1 else ():
            with suppress(SilenceError, PortError):
                line.set_baud(rate)
                return Session(line, min(line.latency, timeout))
        line.set_baud(self._rates[0])
        return Session(line, timeout)

    def _build_held(self, model: Model) -> Model:
        """What the build's options made of the model, if the board holds that."""
        held = self._session.identity.model
        return next((b for b in builds_of(model) if short_hash(fingerprint(b)) == held), model)

    def _expect(self, model: Model) -> None:
        self._session.expect(fingerprint(model), model.input_bits, model.output_bits)
        self.model = model

    def _held(self) -> Model:
        if not hasattr(self, "model"):
            raise InputError("this Device has no model; name one as you open it, or call `load`")
        return self.model

    @property
    def threshold(self) -> int:
        """The second of two classes is the answer where the score is above this: at first 0."""
        return self._threshold

    @threshold.setter
    def threshold(self, threshold: int) -> None:
        model = self._held()
        if not (isinstance(model, Scoring) and self._session.identity.threshold):
            raise InputError("the board takes no threshold; build it with --adjustable-threshold")
        model.answer.check_threshold(threshold)
        self._threshold = int(threshold)

    def load(self, model: Model | Fitted) -> int:
        """Write a model into a board that was built reloadable, and give the bytes that it took.

        One that does not fit is refused, and the board keeps its own. The threshold returns to 0.
        """
        # Planning is the generators' work, and they are a layer above.
        loading, model = resolve_name("gatewood.rtl.link.loading"), as_model(model)
        with self._explaining():
            described = self._session.describe()
            core = loading.plan_load(model, described)
            body_for = partial(loading.load_bytes, core)
            sent = self._session.load(fingerprint(core.model), body_for, described)
        self._expect(core.model)
        self._threshold = 0
        return sent

    def evaluate(self, inputs: Words) -> Words:
        """The board's output word for each input word."""
        width = byte_count(self._held().input_bits)
        if inputs.ndim != 2 or inputs.shape[1] != width:
            raise InputError(f"input words must have the shape (rows, {width}), not {inputs.shape}")
        with self._explaining(), progress_bar("Asking the board", len(inputs), unit="row") as bar:
            return self._session.evaluate(inputs, bar.update, self._threshold)

    def rows_within(self, seconds: float) -> int:
        """How many rows the line and the core get through in this time at worst, and at least 1."""
        return max(1, int(seconds / self._line.byte_time / self._session.identity.word_bytes))

    def predict(self, rows: Any) -> NDArray:
        """The board's answer for each row of a table, DataFrame or array."""
        from gatewood.models.data.table import as_table

        model = self._held()
        return model.decode(self.evaluate(model.encode(as_table(rows, model.kind))))

    def close(self) -> None:
        self._line.close()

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
                f"powered and flashed, {self._line.advice}, and the wiring notes of "
                "`gatewood boards`"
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


def open_line(port: str, timeout: float) -> Any:
    try:
        if not Path(port).name.startswith("spidev"):
            return _SerialLine(port, timeout)
        # Only Linux has such ports, and only Unix what this module imports.
        from gatewood.boards.spidev import SpiLine

        return SpiLine(port)
    except (OSError, ValueError) as error:
        remedy = {
            errno.ENOENT: "there is no such port; plug the board in, or leave out --port",
            errno.EACCES: "permission denied; join its group (often dialout) and log in again",
            errno.EBUSY: "another program is using it; close that one",
            errno.EAGAIN: "another program is using it; close that one",
        }.get(getattr(error, "errno", 0), f"check --port. The cause: {error}")
        raise PortError(f"cannot open {port}: {remedy}") from error


class _SerialLine:
    latency = 0.25
    """Far above the 16 ms for which an FTDI bridge holds a short reply back."""
    advice = (
        "that this is its serial port and not its programmer's, that --baud is what it was "
        "built with"
    )
    baud: int

    def __init__(self, port: str, timeout: float) -> None:
        self._timeout, self._unread = timeout, b""
        self.serial = serial.Serial(timeout=0.02, exclusive=True)
        # A UPduino wires DTR to its flash's select, which the FPGA holds high. Linux still asserts
        # DTR from the opening of the port until pyserial's next call.
        self.serial.port, self.serial.dtr, self.serial.rts = port, False, False
        self.serial.open()

    @property
    def byte_time(self) -> float:
        return BYTE_BITS / self.baud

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

    def close(self) -> None:
        self.serial.close()

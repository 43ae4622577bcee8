"""The chip behind `gatewood record`: it reads a sensor, and sends each sample to the host."""

from dataclasses import dataclass

from myhdl import Constant, always, always_comb, block, concat, intbv

from gatewood.boards import packets
from gatewood.boards.board import Board
from gatewood.boards.protocol import BYTE_BITS
from gatewood.boards.sensor import Sensor
from gatewood.models.errors import InputError
from gatewood.rtl.chip import Chip, Pins, lights
from gatewood.rtl.lib.signals import wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.link.crc import crc32
from gatewood.rtl.link.transport import BitStream
from gatewood.rtl.link.uart import Uart, uart_transmitter
from gatewood.rtl.sensors.program import Program, plan_program
from gatewood.rtl.sensors.reader import reader
from gatewood.rtl.sensors.windows import Samples
from gatewood.rtl.top import plan_uart


@dataclass(frozen=True, kw_only=True)
class Recorder(Chip):
    program: Program
    uart: Uart

    @property
    def pin_groups(self) -> list[str]:
        return ["sensor", "text"]

    @property
    def baud(self) -> int:
        return self.uart.baud

    @property
    def packet_clocks(self) -> int:
        """A packet may wait a bit's time for its start."""
        return (BYTE_BITS * packets.packet_bytes(self.program.sensor) + 1) * self.uart.bit_clocks

    @property
    def least_sample_clocks(self) -> float:
        """A sample that is polled for may come a poll late, and the next one on time."""
        return self.packet_clocks + self.program.poll_clocks

    @block
    def instantiate(self, clk: Wire, rst: Wire, uptime: Wire, pins: Pins) -> Logic:
        sensor = self.program.sensor
        samples = Samples(8 * packets.sample_bytes(sensor))
        clocks = [clock for channel in sensor.channels.values() for clock in channel.clocks]
        padding = [None] * (len(samples.tdata) - len(clocks))
        shown, bits = Stream(len(samples.tdata)), BitStream()
        parts = [
            reader(clk, rst, pins, samples, self.program, [*clocks, *padding]),
            _packer(clk, rst, samples, shown, bits, packets.identity(sensor)),
            uart_transmitter(clk, rst, pins["tx"], bits, self.uart.bit_clocks),
        ]
        if "leds" in pins:
            parts.append(lights(clk, rst, uptime, shown, pins["leds"], self.board))
        return parts


def plan_recorder(board: Board, sensor: Sensor, baud: int | None = None) -> Recorder:
    board.request("text")
    program = plan_program(sensor, board, board.clock_hz)
    chip = Recorder(board=board, program=program, uart=plan_uart(board, board.clock_hz, baud))
    if chip.least_sample_clocks > program.shortest_sample_clocks:
        most = sensor.rate_hz * program.shortest_sample_clocks / chip.least_sample_clocks
        raise InputError(
            f"{chip.uart.baud:,} baud carry {int(most):,} samples a second, and {sensor.name} "
            f"gives {sensor.rate_hz:,g}; raise --baud, or lower rate_hz in a sensor file"
        )
    return chip


@block
def _packer(
    clk: Wire, rst: Wire, samples: Samples, taken: Stream, bits: BitStream, identity: int
) -> Logic:
    """A gap uses up a number, and so does a sample that comes while a packet is being sent."""
    number, check_bits = wrapping(8 * packets.NUMBER_BYTES), 8 * packets.CHECK_BYTES
    width = len(number) + len(samples.tdata) + check_bits
    packet, key = unsigned(width), Constant(intbv(identity)[check_bits:])
    left, checking, check = unsigned(width.bit_length()), flag(), unsigned(32)
    checksum = crc32(clk, taken.tready, bits.tready, packet(0), checking, check)

    @always_comb
    def drive() -> None:
        taken.tready.next = not bits.tvalid
        taken.tdata.next = samples.tdata
        taken.tvalid.next = samples.tvalid
        bits.tdata.next = packet[0] != (checking and check[0])
        bits.tlast.next = left[3:] == 1

    @always(clk.posedge)
    def send() -> None:
        if samples.tvalid or samples.gap:
            number.next = number + 1
        if rst:
            bits.tvalid.next = False
        elif bits.tready:
            packet.next = packet >> 1
            left.next = left - 1
            checking.next = left <= check_bits + 1
            bits.tvalid.next = left != 1
        elif samples.tvalid and not bits.tvalid:
            packet.next = concat(key, samples.tdata, number)
            left.next = width
            checking.next = False
            bits.tvalid.next = True

    return checksum, drive, send

"""A simulated board behind a pseudo-terminal. It serves until it is killed."""

import fcntl
import os
import select
import struct
import termios
import time
import tty
from contextlib import suppress
from typing import Any

import cocotb

from gatewood.boards.protocol import WORKING
from gatewood.cocotb_tests.job import Wiring, read_job, report
from gatewood.cocotb_tests.pins import POLL_BYTES, SpiPins, pins_of

LONGEST_SILENCE = 2.0
"""In seconds. A simulation that is still at work then says so, or its host would give it up."""


@cocotb.test()
async def emulate(dut: Any) -> None:
    job = read_job()
    pins, gap = pins_of(dut, Wiring(**job["wiring"])), job["gap"]
    await pins.power_on()
    # A board on SPI has a second port, on which each byte is one transfer.
    ports = [_open_port() for _ in range(1 + isinstance(pins, SpiPins))]
    parent, port, quiet_bytes, last_sign = os.getppid(), ports[0], gap + 1, 0.0
    while os.getppid() == parent:
        # Time stands still once the board has nothing left to do.
        while calling := select.select(ports, [], [], 1 if quiet_bytes > gap else 0)[0]:
            port = calling[0]
            packet = os.read(port, 65536)
            # A host flushes as it opens the port. A real line would have long since carried off
            # what the one before had left, but this one is slow.
            if packet[0] & termios.TIOCPKT_FLUSHREAD:
                pins.clear()
            if isinstance(pins, SpiPins):
                pins.raw = port != ports[0]
            pins.send(packet[1:])
            if quiet_bytes:
                last_sign = time.monotonic()
            quiet_bytes = 0
        if quiet_bytes <= gap:
            quiet_bytes = quiet_bytes + POLL_BYTES if pins.idle() else 0
            await pins.wait(POLL_BYTES * pins.byte_time)
            overdue = port == ports[0] and time.monotonic() > last_sign + LONGEST_SILENCE
            if said := pins.take():
                quiet_bytes = 0
            if said := said or WORKING * overdue:
                last_sign = time.monotonic()
                # What nobody reads is lost, as on a real line.
                with suppress(BlockingIOError):
                    os.write(port, said)


def _open_port() -> int:
    # The far end stays open here too, so that hosts can come and go.
    board, host = os.openpty()
    tty.setraw(host)
    os.set_blocking(board, False)
    # In packet mode each read starts with a byte that tells whether the host has flushed the port.
    fcntl.ioctl(board, termios.TIOCPKT, struct.pack("i", 1))
    report(os.ttyname(host))
    return board

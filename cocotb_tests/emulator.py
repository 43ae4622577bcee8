"""A simulated board behind a pseudo-terminal. It serves until it is killed."""

import fcntl
import os
import select
import struct
import termios
import tty
from contextlib import suppress
from typing import Any

import cocotb

from gatewood.cocotb_tests.job import Wiring, read_job, report
from gatewood.cocotb_tests.pins import POLL_BYTES, Pins


@cocotb.test()
async def emulate(dut: Any) -> None:
    job = read_job()
    pins, gap = Pins(dut, Wiring(**job["wiring"])), job["gap"]
    await pins.power_on()
    # The far end stays open here too, so that hosts can come and go.
    board, host = os.openpty()
    tty.setraw(host)
    os.set_blocking(board, False)
    # In packet mode each read starts with a byte that tells whether the host has flushed the port.
    fcntl.ioctl(board, termios.TIOCPKT, struct.pack("i", 1))
    parent = os.getppid()
    report(os.ttyname(host))

    quiet_bytes = gap + 1
    while os.getppid() == parent:
        # Time stands still once the board has nothing left to do.
        while select.select([board], [], [], 1 if quiet_bytes > gap else 0)[0]:
            status, *content = os.read(board, 65536)
            # A host flushes as it opens the port. A real line would have long since carried off
            # what the one before had left, but this one is slow.
            if status & termios.TIOCPKT_FLUSHREAD:
                pins.source.clear()
            pins.source.write_nowait(content)
            quiet_bytes = 0
        if quiet_bytes <= gap:
            quiet_bytes = quiet_bytes + POLL_BYTES if pins.source.idle() else 0
            await pins.wait(POLL_BYTES * pins.byte_time)
            # What nobody reads is lost, as on a real line.
            with suppress(BlockingIOError):
                os.write(board, pins.sink.read_nowait())

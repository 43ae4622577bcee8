"""Chips that read a sensor, at their pins, with a simulated part wired to them."""

import fcntl
import json
import os
import struct
import termios
import tty
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import SimTimeoutError, Timer, with_timeout
from cocotbext.uart import UartSink

from gatewood.cocotb_tests.job import read_job, report
from gatewood.cocotb_tests.parts import Part, part_named

PLAYED = "played.json"
"""The part's `rows` and the `answers` that they must give, which are too long for a job."""


@dataclass(frozen=True, kw_only=True)
class SensorJob:
    clock_hz: int
    baud: int | None
    part: str
    period: float
    """The seconds from one sample to the next."""
    patience: float = 0
    """The most seconds for which an answer may be awaited."""
    is_recorder: bool = False


@cocotb.test()
async def sensor(dut: Any) -> None:
    job, played = SensorJob(**read_job()), json.loads(Path(PLAYED).read_bytes())
    part = part_named(job.part)(played["rows"], job.period)
    if job.is_recorder:
        await _serve(dut, job, part)
    else:
        await _check(dut, job, part, played["answers"])


async def _check(dut: Any, job: SensorJob, part: Part, answers: list[list[Any]]) -> None:
    sink = await _power_on(dut, job, part)
    for number, (index, is_sure, _) in enumerate(answers, 1):
        try:
            await with_timeout(dut.class_toggle.value_change, round(job.patience * 1e9), "ns")
        except SimTimeoutError:
            raise AssertionError(f"window {number} gets no answer") from None
        await Timer(1, "ns")
        shown = [int(pin.value) for pin in (dut.class_index, dut.class_valid, dut.class_lost)]
        expected = [index, is_sure, 0]
        assert shown == expected, (
            f"window {number} shows index, valid, lost {shown}, not {expected}"
        )
        report(1)
    if sink and job.baud:
        text = "".join(line for *_, line in answers).encode()
        await Timer(round(10 * (len(answers[-1][-1].encode()) + 2) / job.baud * 1e9), "ns")
        heard = bytes(sink.read_nowait())[: len(text)]
        assert heard == text, f"the UART sends {heard[-60:]!r}, not {text[-60:]!r}"


async def _serve(dut: Any, job: SensorJob, part: Part) -> None:
    """Behind a pseudo-terminal. The power comes on when a host opens that, and so flushes it."""
    board, host = os.openpty()
    tty.setraw(host)
    fcntl.ioctl(board, termios.TIOCPKT, struct.pack("i", 1))
    report(os.ttyname(host))
    while not os.read(board, 64)[0] & termios.TIOCPKT_FLUSHREAD:
        pass
    sink = await _power_on(dut, job, part)
    assert sink
    while True:
        await Timer(round(job.period * 1e9), "ns")
        os.write(board, sink.read_nowait())


async def _power_on(dut: Any, job: SensorJob, part: Part) -> UartSink | None:
    miso, mosi = dut.sensor_miso, dut.sensor_mosi
    miso.value = part.miso
    # MyHDL's time step is 10 ps, and a period is two equal halves.
    period = 20 * round(1e12 / job.clock_hz / 20)
    Clock(dut.clk, period, "ps", impl="gpi").start(start_high=False)
    await Timer(2 * period, "ps")

    async def follow(pin: Any, tell: Any) -> None:
        edge = pin.value_change
        while True:
            await edge
            before = part.miso
            tell(int(pin.value), get_sim_time("sec"))
            if part.miso != before:
                miso.value = part.miso

    def clock(level: int, now: float) -> None:
        part.clock(level, level and int(mosi.value), now)

    cocotb.start_soon(follow(dut.sensor_select, part.select))
    cocotb.start_soon(follow(dut.sensor_sck, clock))
    return UartSink(dut.tx, baud=job.baud) if job.baud else None

"""Checking the netlist of a chip that reads a sensor, from its sensor's pins to its class pins.

Each copy of the chip hears windows of its own, from a part that is ready as soon as the core is.
"""

from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.boards.sensor import Sensor, bits_of
from gatewood.flows.build.netlist_check import ALLOWANCE, netlist_fault
from gatewood.flows.sim.cells import read_netlist
from gatewood.flows.sim.circuit import NOT, Simulation, apart, together
from gatewood.flows.sim.events import ALL, COPIES
from gatewood.models.encoding.words import Words
from gatewood.models.faults.checks import Checks, directed_checks
from gatewood.models.progress import log
from gatewood.rtl.chip import TOP_NAME
from gatewood.rtl.sensors.top import SensorTop

MOST_WORK = 3 * ALLOWANCE
"""After which even the first window is given up: a slow ADC leaves the chip idle for ages."""


def check_sensor_netlist(
    netlist: Path, top: SensorTop, rows: Words | None = None, checks: Checks | None = None
) -> dict[str, Any] | None:
    """As `check_netlist`. Gives nothing if the allowance ends before the first answer."""
    model, feed = top.core.model, top.feed
    checks = checks or directed_checks(model, rows)
    known = checks.words if rows is None else np.concatenate([checks.words, rows])
    known = known[np.arange(ceil(len(known) / COPIES) * COPIES) % len(known)]
    streams = np.stack([feed.readings(known[copy::COPIES]) for copy in range(COPIES)])
    answers, played = _play(netlist, top, streams)
    checked = []
    for stream, given in zip(streams, answers, strict=True):
        due = max(0, (min(played, len(stream)) - feed.source.window) // feed.source.hop + 1)
        inputs = feed.inputs(stream[: feed.source.window + len(given) * feed.source.hop])
        inputs = inputs[: len(given)]
        if len(given) < due:
            raise netlist_fault(f"it answers {len(given)} of {due} windows")
        if len(inputs) and (given[: len(inputs)] != top.shown(model.evaluate(inputs))).any():
            raise netlist_fault("its pins show a wrong class")
        checked.append(inputs)
    inputs = np.concatenate(checked)
    if not len(inputs):
        log.info("The netlist is not checked: a window takes too many clocks at this rate.")
        return None
    log.info("The synthesised netlist matches the golden model on %s windows.", f"{len(inputs):,}")
    return {"words": len(inputs), "coverage": checks.coverage(inputs)._asdict()}


def _play(netlist: Path, top: SensorTop, streams: NDArray) -> tuple[list[NDArray], int]:
    """Each copy's answers, as index and validity, and the samples that must have been answered."""
    program, sensor = top.program, top.feed.sensor
    circuit, ports = read_netlist(netlist, TOP_NAME)
    [edge] = ports["sensor_sck"]
    if sensor.mode in (1, 2):
        edge = circuit.lut(NOT, [edge])
    watched = [net for pin in ("toggle", "valid", "index") for net in ports[f"class_{pin}"]]
    simulation = Simulation(circuit, ports["sensor_miso"], watched)
    period = top.least_sample_clocks if sensor.poll else float(program.sample_clocks)
    waits = ceil(period / program.poll_clocks) if sensor.poll else 0
    patience, lag = ceil(period) + top.reset_clocks + 100, ceil(top.core.latency / period) + 4

    def send(levels: NDArray) -> NDArray:
        return simulation.run(levels[:, None], patience, until=edge)

    # The clock's first level is no edge.
    simulation.run(np.zeros((1, 1), np.uint64), 1)
    send(np.zeros(len(bits_of("".join(sensor.opening))), np.uint64))
    resting = _levels(sensor, np.zeros_like(streams[:, 0]), waits)
    heard, played = [np.zeros((1, len(watched)), np.uint64)], -sensor.settle_samples - lag
    for sample in range(-sensor.settle_samples, streams.shape[1] + lag):
        if simulation.work > (ALLOWANCE if played >= top.feed.source.window else MOST_WORK):
            break
        is_real = 0 <= sample < streams.shape[1]
        levels = send(_levels(sensor, streams[:, sample], waits) if is_real else resting)
        heard.append(levels[np.append(True, np.diff(levels[:, 0]) != 0)])
        played += 1
    pins = apart(np.concatenate(heard))
    shown = [copy[1:][np.diff(copy[:, 0]) != 0] for copy in pins.transpose(2, 0, 1)]
    weights = 2 ** np.arange(len(watched) - 2)
    return [np.column_stack([copy[:, 2:] @ weights, copy[:, 1]]) for copy in shown], played


def _levels(sensor: Sensor, readings: NDArray, waits: int) -> NDArray:
    """What the part sends at each clock of one sample, after `waits` polls that find none."""
    marks = sensor.reply.replace("R", "0") * waits + sensor.reply.replace("R", "1")
    bits = np.zeros((sensor.read_clocks, COPIES), np.uint8)
    for channel, column in zip(sensor.channels.values(), readings.T, strict=True):
        bits[channel.clocks] = column >> np.arange(len(channel.clocks))[:, None] & 1
    return np.append(np.array([mark == "1" for mark in marks], np.uint64) * ALL, together(bits))

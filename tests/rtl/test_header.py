"""The C header: compiled with warnings as errors, and run against the emulator."""

import ctypes
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import random_pictures
import serial
from emulators import PATIENT, emulator
from random_memories import random_cues, random_memory
from random_models import random_forest
from random_networks import random_map, random_network
from random_signals import random_signal_model, random_windows

from gatewood.boards.board import load_board
from gatewood.boards.driver import Device
from gatewood.boards.session import LinkError
from gatewood.models.decision import Answers
from gatewood.models.encoding.fields import CategoryField, NumericField, RankField, RawField
from gatewood.models.encoding.targets import Classes
from gatewood.models.scoring import with_scores
from gatewood.rtl.core import Core, CoreOptions, Port, plan_core
from gatewood.rtl.link.header import write_header

WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Werror"]
NAMES = ('*/ "a" /* \\', "b\n??/", "%s\t温度 é7", "", "c\\")
OK, NO_REPLY, OTHER_MODEL, BAD_THRESHOLD, OTHER_DESIGN, WRONG_LENGTH = range(6)
RNG = np.random.default_rng(0)


class Unbuilt(Core):
    instantiate = None


def unbuilt(model):
    """Of a core that is not reloadable, a header needs only the model."""
    return Unbuilt(model=model, input=Port(8), output=Port(8), latency=1, interval=1)


@pytest.fixture
def compiled(tmp_path, debian_program):
    """Gives a library of the header's own functions, which must also be good C++."""

    def compiled(core, name="gatewood"):
        header = write_header(core, tmp_path, name)
        source, library = tmp_path / f"{name}.c", tmp_path / f"{name}.so"
        source.write_text(f'#include "{header.name}"\n' * 2)
        subprocess.run(
            [debian_program("g++"), *WARNINGS, "-fsyntax-only", "-x", "c++", source], check=True
        )
        compiler = [debian_program("gcc"), "-std=c99", *WARNINGS]
        subprocess.run([*compiler, "-fsyntax-only", source], check=True)
        exported = ["-Dstatic=", "-Dinline=", "-shared", "-fPIC", "-Wl,-Bsymbolic"]
        subprocess.run([*compiler, *exported, "-o", library, source], check=True)
        return ctypes.CDLL(library)

    return compiled


def packed(library, model, rows):
    words = np.full((len(rows), -(-model.input_bits // 8)), 0xFF, np.uint8)
    for row, word in zip(np.ascontiguousarray(rows), words, strict=True):
        library.gatewood_pack(row.ctypes, word.ctypes)
    return words


def with_fields(model, *fields, **rest):
    columns = tuple(dict.fromkeys(field.column for field in fields))
    return replace(model, encoder=replace(model.encoder, fields=fields, columns=columns, **rest))


def test_a_table_of_every_sort_of_field_and_its_names(compiled):
    forest = with_fields(
        replace(random_forest(0, classes=5, fields=5), target=Classes(NAMES)),
        NumericField(NAMES[0], 4, -0.3, 3.7, 0, 1),
        NumericField(NAMES[0], 4, 1.0, 10.0, 7),
        CategoryField(NAMES[1], 4, NAMES[:3], 3),
        CategoryField("size", 4, (8, 0.5, -2), 3),
        RankField("rank", 4, (-1.0, 0.5, 0.50001, 3.0), 0, 1),
    )
    library, numbers = compiled(unbuilt(forest)), [np.nan, -2, -1, 0.5, 1.3, 3, 8, 1e30]
    rows = pd.DataFrame(RNG.choice(numbers, (60, 4)), columns=forest.encoder.columns)
    texts = RNG.choice([*NAMES[:3], "b"], len(rows))
    values = rows.to_numpy(copy=True)
    values[:, 1] = [library.gatewood_category(ctypes.c_size_t(1), t.encode()) for t in texts]
    rows[NAMES[1]] = texts
    expected = forest.encoder.pack(forest.encoder.codes(rows))
    assert np.array_equal(packed(library, forest, values), expected)
    library.gatewood_class_name.restype = ctypes.c_char_p
    names = [library.gatewood_class_name(ctypes.c_size_t(index)).decode() for index in range(6)]
    assert names == [*NAMES, ""]


def test_raw_words_saturate_as_in_python(compiled):
    kinds = [(12, True), (1, False), (32, True), (32, False)]
    fields = [RawField(f"x{index}", *kind, 1.0) for index, kind in enumerate(kinds)]
    forest = with_fields(random_forest(0, fields=4, width=1), *fields)
    rows = RNG.choice([-(2**31), -2049, -1, 0, 1, 2047, 2**31, 2**32], (50, 4))
    expected = forest.encoder.pack(forest.encoder.codes(rows.astype(float)))
    assert np.array_equal(packed(compiled(unbuilt(forest)), forest, rows), expected)


def test_a_signal_and_its_score(compiled):
    model = with_scores(random_signal_model(classes=2).deciding(unsure=3))
    library, windows = compiled(unbuilt(model)), random_windows(model.source.words, 24, 20, RNG)
    words = model.to_words(windows)
    assert np.array_equal(packed(library, model, windows.astype(np.int16)), words)
    fields = Answers(
        np.array([0, 1, 1, 0]), np.array([1, 1, 0, 0]), np.array([-32768, -1, 0, 32767])
    )
    answers = model.answer.pack(fields)
    calls = library.gatewood_class, library.gatewood_is_unsure, library.gatewood_score
    for call, expected in zip(calls, fields, strict=True):
        assert [call(answer.ctypes) for answer in answers] == expected.tolist()


def test_a_picture(compiled):
    model = random_pictures.random_forest(0, colour=True)
    pictures = random_pictures.random_pictures(model, 2)
    assert np.array_equal(packed(compiled(unbuilt(model)), model, pictures), pictures)


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_memory(compiled, shuffled):
    memory = random_memory(0, shuffled=shuffled)
    library, cues = compiled(unbuilt(memory)), random_cues(memory, 9)
    words = packed(library, memory, np.int8([2, 1, 0])[cues])
    assert np.array_equal(words, memory.cue_words(cues))
    units = [[library.gatewood_unit(word.ctypes, unit) for unit in range(10)] for word in words]
    assert units == memory.decode(words[:, :2]).tolist()


def test_a_quantity_and_a_map(compiled):
    network, word = random_network(0, classes=0), np.uint8([[5, 0, 0]])
    quantity = compiled(unbuilt(network), "network").network_quantity
    quantity.restype = ctypes.c_double
    assert quantity(word.ctypes) == pytest.approx(network.target.decode(np.array([5]))[0])
    labelled = random_map(0, classes=3)
    name = compiled(unbuilt(labelled), "map").map_class_name
    name.restype = ctypes.c_char_p
    assert name(ctypes.c_size_t(5)).decode() == str(labelled.unit_labels.ravel()[5])


FORESTS = [random_forest(seed, classes=2, trees=3, fields=3) for seed in (1, 2)]
ROWS = RNG.integers(0, 16, (4, 3)).astype(float)
OPTIONS = CoreOptions(board=load_board("icestick"), reloadable=True, adjustable_threshold=True)


@pytest.fixture(scope="module")
def ports(tmp_path_factory):
    arguments = ["--board", "icestick", "--link", "spi", "--reloadable", "--adjustable-threshold"]
    with emulator(FORESTS[0], tmp_path_factory.mktemp("board"), *arguments) as (process, port):
        yield {"uart": port, "spi": process.stdout.readline().strip()}


class Microcontroller:
    """The header's callbacks, on a port of the emulator. It can spoil one byte that it sends."""

    def __init__(self, library, link, line):
        self.board, self.line, self.spoil_after = (ctypes.c_int32 * 64)(), line, -1
        byte, callback = ctypes.c_uint8, ctypes.CFUNCTYPE
        self.callbacks = {
            "uart": (callback(None, byte)(self.send), callback(ctypes.c_int)(self.receive)),
            "spi": (callback(byte, byte)(self.transfer), None),
        }[link]
        getattr(library, f"gatewood_{link}")(self.board, *self.callbacks)

    def send(self, byte):
        self.line.write(bytes([byte ^ 4 * (self.spoil_after == 0)]))
        self.spoil_after -= 1

    def receive(self):
        return (self.line.read() or [-1])[0]

    def transfer(self, byte):
        self.send(byte)
        return self.receive()


@pytest.mark.parametrize("link", ["uart", "spi"])
def test_a_microcontroller_loads_a_model_and_asks_it(link, ports, compiled):
    with Device(port=ports["uart"], timeout=PATIENT) as device:
        device.load(FORESTS[0])
    core, answer = plan_core(FORESTS[1], OPTIONS), np.zeros(64, np.uint8)
    library, model = compiled(core), core.model
    outputs = model.evaluate(model.encoder.pack(model.encoder.codes(ROWS)))
    with serial.Serial(ports[link], timeout=PATIENT) as line:
        host = Microcontroller(library, link, line)
        assert library.gatewood_ask(host.board, ROWS[0].ctypes, answer.ctypes) == OTHER_MODEL
        assert library.gatewood_load(host.board) == OK
        for threshold, row, output in zip([0, 0, 300, -300], ROWS, outputs, strict=True):
            # Over a UART a spoilt request would cost the callback's whole time-out.
            host.board[0], host.spoil_after = (
                threshold,
                9 if link == "spi" and not threshold else -1,
            )
            assert library.gatewood_ask(host.board, row.ctypes, answer.ctypes) == OK
            assert (answer[:3] == model.answer.at_threshold(output[None], threshold)).all()
        host.board[0] = 2**15
        assert library.gatewood_begin(host.board) == BAD_THRESHOLD
        host.board[0] = 0
        assert library.gatewood_begin(host.board) == OK
        assert library.gatewood_finish(host.board, answer.ctypes) == WRONG_LENGTH
        other = compiled(plan_core(FORESTS[1], replace(OPTIONS, board=None)), "other")
        assert other.other_load(host.board) == OTHER_DESIGN
    with pytest.raises(LinkError, match="load this model"):
        Device(FORESTS[0], ports["uart"], timeout=PATIENT)
    with Device(FORESTS[1], ports["uart"], timeout=PATIENT, threshold=300) as device:
        assert device.predict(ROWS).tolist() == [0] * len(ROWS)

"""Files as instruments, serial monitors and courses write them."""

import numpy as np
import pytest

from gatewood.models.data.columns import match_columns
from gatewood.models.data.read import read_table
from gatewood.models.errors import GatewoodWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore::gatewood.models.errors.GatewoodWarning")

VALUES = np.random.default_rng(0).normal(size=(40, 2)).round(3).tolist()
ROWS = [f"{p},{q}" for p, q in VALUES]
EARLY, LATE = ROWS[:20], ROWS[20:]
BOOT = ["reset:0x1 (POWER),boot:0x13,mode:2", "", "flash size 4, mode 2, ok", "Sensor found!"]
NOTES = ["Points,40", "Interval,1e-3", ",", "Source,CH1", *[","] * 36]
SEGMENT = ["Channels,2,", "Samples,20,20,", "***End_of_Header***,,", "p,q,Comment"]


def each(form):
    return [form.format(p=p, q=q, i=index) for index, (p, q) in enumerate(VALUES)]


def stamped(lines, form="08:15:{:02}.250 -> "):
    return [form.format(index) + line for index, line in enumerate(lines)]


NAMED = {
    "header after a reset": ["p,q", *EARLY, "p,q", *LATE],
    "units after a reset": ["p,q", "V,mA", *EARLY, "p,q", "V,mA", *LATE],
    "joined files": ["\ufeffp,q", *EARLY, "\ufeffp,q", *LATE],
    "boot messages": [*BOOT, "p,q", *EARLY, *BOOT, "p,q", *LATE],
    "cut by a reset": ["p,q", *EARLY, "0.4", "p,q", *LATE],
    "stamps": stamped(["Ready", "p,q", *EARLY, "Ready", "p,q", *LATE]),
    "stamps in brackets": stamped(["p,q", *ROWS], "[2031-04-05 08:15:{:02}] "),
    "settings like rows": ["Model,X1", "Scale,0.001", "Length,40", "Units,V", "p,q", *ROWS],
    "settings in the header": ["p,q,Start,Step,", "Volt,Volt,-5e-4,1e-6", *each("{p},{q},")],
    "several rows of units": ["Logger,7,X1", "p,q", "Volts,Deg C", ",Smp", *ROWS],
    "segments": [
        line.replace(",", "\t") for line in ["Measurement,", *SEGMENT, *EARLY, ",", *SEGMENT, *LATE]
    ],
    "Markdown": ["| p | q |", "|---|---|", *each("| {p} | {q} |")],
    "single quotes": ["'time','p','q'", "'hh:mm','mV','mV'", *each("'0:{i:02}',{p},{q}")],
}
UNNAMED = {
    "boot messages": [*BOOT, *EARLY, *BOOT, *LATE],
    "header only after a reset": [*EARLY, "p,q", *LATE],
    "last line cut": [*ROWS, "0."],
    "stamps": stamped([*EARLY, "Sensor error", *LATE]),
    "stamps and spaces": stamped(each("{p} {q}")),
    "notes at the side": [f"{note},,{row}," for note, row in zip(NOTES, ROWS, strict=True)],
    "tags": each("a1:{p},a2:{q}"),
    "tags and units": each("Heat = {p} *C\tPull: {q} m/s2"),
    "a logger's lines": each("I ({i}5) imu: {p},{q}"),
    "tuples": each("({p}, {q})"),
    "letters": each("T{p};H{q}"),
}


@pytest.fixture
def read(tmp_path):
    def read(lines, part="train"):
        (tmp_path / "log.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return read_table(tmp_path / "log.txt", part)

    return read


@pytest.mark.parametrize(
    ("lines", "names"),
    [pytest.param(lines, ["p", "q"], id=name) for name, lines in NAMED.items()]
    + [pytest.param(lines, ["x0", "x1"], id=f"no header, {n}") for n, lines in UNNAMED.items()],
)
def test_the_block_of_like_rows_is_found(read, lines, names):
    frame = read(lines).frame.drop(columns="time", errors="ignore")
    assert list(frame) == names
    assert frame.to_numpy().tolist() == VALUES


def test_a_stamp_is_a_column_that_other_files_may_lack(read):
    with_stamps, without = read(stamped(ROWS)), read(ROWS)
    assert with_stamps.frame["time"][3] == "08:15:03.250"
    for table, names in [(with_stamps, ["x0"]), (without, ["time", "x0"])]:
        features, answers = match_columns(table, names, False, "x1", len(names))
        assert np.column_stack([features["x0"], answers]).tolist() == VALUES


def test_a_repeated_header_among_words_is_no_class(read):
    rows = ["0,1,on", "1,1,off"] * 10
    with pytest.warns(GatewoodWarning, match="line 22"):
        assert set(read(["a,b,state", *rows, "a,b,state", *rows]).frame["state"]) == {"on", "off"}


def test_odd_rows_at_the_top_are_data(read):
    rows = ["low,1,a"] * 8 + [f"{index % 3},{index},b" for index in range(60)]
    assert read(["level,count,y", *rows]).frame.shape == (68, 3)


def test_a_short_row_amid_the_data_is_still_refused(read):
    with pytest.raises(InputError, match="line 21 has 1 cell"):
        read([*EARLY, "0.4", *LATE])


def test_a_column_that_few_rows_reach_is_kept(read):
    rows = [row + ",knock" * (index % 10 == 3) for index, row in enumerate(ROWS)]
    assert read(["p,q,event", *rows]).frame["event"].count() == 4


@pytest.mark.parametrize("gap", [[], [""]])
def test_an_empty_row_to_predict_is_named(read, gap):
    with pytest.warns(GatewoodWarning, match=f"line {3 + len(gap)}, which is empty"):
        assert len(read(["p,q", "1,2", *gap, ",", "3,4"], "test")) == 2


def test_arff(read):
    head = ["% Notes", "@RELATION r", "@ATTRIBUTE 'leaf size'\tREAL", "@attribute day date 'y-M'"]
    head += ["@attribute n integer [0,9]", "@attribute kind {1, 'so so', Köln}", "@DATA"]
    frame = read([*head, "1.5, '2031-4', 2, 'so so'", "?,2031-5,3,Köln", "{1 2031-6, 2 4}"]).frame
    expected = {"leaf size": [1.5, np.nan, 0], "day": ["2031-4", "2031-5", "2031-6"]}
    expected |= {"n": [2, 3, 4], "kind": ["so so", "Köln", "1"]}
    np.testing.assert_equal(frame.to_dict("list"), expected)
    with pytest.raises(InputError, match=r"not valid ARFF.*line 8"):
        read([*head, "1,2"])


def test_libsvm_files_agree_whichever_indices_they_have(read):
    table = read(["# Notes", "+1 1:0.5 3:2", "-1 2:7 # odd"])
    assert table.frame.to_numpy().tolist() == [[0.5, 0, 2, 1], [0, 7, 0, -1]]
    features, answers = match_columns(read(["-1 2:4"], "test"), ["1", "2", "3"], True, "y", 3)
    assert (features.to_numpy().tolist(), answers.tolist()) == ([[0, 4, 0]], [-1])
    with pytest.raises(InputError, match="more than 70,000 columns"):
        read(["1 1:0.5 900000000:1"])


def test_counts_beside_times_are_not_libsvm(read):
    assert read(["7 12:30", "8 12:45"]).frame["x1"].tolist() == ["12:30", "12:45"]


@pytest.mark.parametrize("name", ["takes/wave.csv", "takes/yes/1.wav", "take.json", "take.wav"])
def test_recordings_are_refused_as_such(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text('{"values": [[1, 2]]}')
    with pytest.raises(InputError, match="recordings"):
        read_table(tmp_path / name.split("/")[0])

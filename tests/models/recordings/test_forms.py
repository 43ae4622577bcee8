"""Every form of the same takes gives the same windows."""

import json

import numpy as np
import pandas as pd
import pytest
import soundfile
from saved_recordings import examples_of, log_of, names_of, noise, saved, signals

from gatewood.models.data.read import read_table, read_test_part
from gatewood.models.data.table import as_table
from gatewood.models.encoding.raw import Declaration, Word
from gatewood.models.errors import GatewoodWarning, InputError
from gatewood.models.recordings.source import Source

TAKES, LABELS = noise(8, 40, 3), ["flex"] * 4 + ["punch"] * 4
NAMES = ["ax", "ay", "az"]


def text(take, separator=","):
    return "".join(f"{separator.join(map(str, sample))}\n" for sample in take)


def a_file_each(name, header="ax,ay,az\n", body=text):
    def save(folder):
        for index, (take, label) in enumerate(zip(TAKES, LABELS, strict=True)):
            path = folder / name.format(label=label, index=index)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(header + body(take))
        return folder

    return save


def a_file_a_class(header, between, end="\n"):
    def save(folder):
        for label, takes in [("flex", TAKES[:4]), ("punch", TAKES[4:])]:
            content = header + between.join(map(text, takes))
            (folder / f"{label}.csv").write_text(content, newline=end)
        (folder / "README.txt").write_text("Two gestures.")
        return folder

    return save


def one_log(header=True, label="label", gap=5):
    def save(folder):
        parts = []
        for take, name in zip(TAKES, LABELS, strict=True):
            parts += [pd.DataFrame(take, columns=NAMES).assign(**{label: name}), log_of(gap)]
        return saved(folder / "log.csv", pd.concat(parts), header=header)

    return save


def numbered_takes(folder):
    frame = pd.DataFrame(TAKES.reshape(-1, 3), columns=NAMES)
    frame = frame.assign(take=np.arange(8).repeat(40), gesture=np.repeat(LABELS, 40))
    return saved(folder / "log.csv", frame)


def stamped(take):
    return text(np.column_stack([16 * np.arange(len(take)), take]))


def exported(take):
    sensors = [{"name": name, "units": "counts"} for name in NAMES]
    return json.dumps({"payload": {"interval_ms": 16, "sensors": sensors, "values": take.tolist()}})


def indexed(folder):
    a_file_each("{index}.json", "", exported)(folder)
    files = [
        {"path": f"{index}.json", "label": {"type": "label", "label": label}}
        for index, label in enumerate(LABELS)
    ]
    (folder / "info.labels").write_text(json.dumps({"version": 1, "files": files}))
    return folder


def uea(suffix, head, line):
    def save(folder):
        channels = [text(take.T).splitlines() for take in TAKES]
        content = head + "".join(map(line, channels, LABELS))
        for part in ("TRAIN", "TEST"):
            (folder / f"Wand_{part}.{suffix}").write_text(content)
        return folder

    return save


def arrays(folder):
    np.savez(folder / "takes.npz", x=TAKES, y=LABELS)
    return folder / "takes.npz"


def an_array_a_class(folder):
    np.save(folder / "flex.npy", TAKES[:4])
    np.save(folder / "punch.npy", TAKES[4:])
    return folder


FORMS = {
    "arrays": arrays,
    "an array for each class": an_array_a_class,
    "blank lines": a_file_a_class("ax,ay,az\n", "\n"),
    "blank lines and no header": a_file_a_class("", "\n\n", "\r\n"),
    "rows of commas": a_file_a_class("ax,ay,az\n", ",,\n"),
    "rows of dashes": a_file_a_class("ax,ay,az\n", "-,-,-\n"),
    "a folder for each class": a_file_each("{label}/{index}.csv"),
    "folders of people": a_file_each("user{index}/{label}.txt", "", lambda take: text(take, " ")),
    "numbered files": a_file_each("{label}_{index}.csv"),
    "a labelled log": one_log(),
    "a labelled log with no header": one_log(header=False),
    "a log whose labels have another name": one_log(label="doing"),
    "a log of numbered takes": numbered_takes,
    "Edge Impulse CSV": a_file_each("{label}.{index}x.csv", "timestamp,ax,ay,az\n", stamped),
    "Edge Impulse JSON": a_file_each("{label}.{index}.cbor.1q5.json", "", exported),
    "Edge Impulse index": indexed,
    "UEA ts": uea(
        "ts",
        "# Gestures\n@problemName Wand\n@classLabel true flex punch\n@data\n",
        lambda channels, label: f"{':'.join(channels)}:{label}\n",
    ),
    "UEA arff": uea(
        "arff",
        "@relation Wand\n@attribute take relational\n@attribute t0 numeric\n@end take\n"
        "@attribute class {flex,punch}\n@data\n",
        lambda channels, label: "'" + "\\n".join(channels) + f"',{label}\n",
    ),
}


@pytest.mark.filterwarnings("ignore:Skipping line")
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_windows(tmp_path, form):
    path = FORMS[form](tmp_path)
    examples = examples_of(path)
    assert (examples.windows.tolist(), names_of(examples)) == (TAKES.tolist(), LABELS)
    assert examples.source.rate == (62.5 if "Edge" in form else None)
    source = Source.from_json(json.loads(json.dumps(examples.source.to_json())))
    assert (source, source.words) == (examples.source, (Word(True, 16),) * 3)
    table = signals(path)
    assert source.windows(table).tolist() == TAKES.tolist()
    assert source.truth(table, examples.classes).tolist() == examples.labels.tolist()


@pytest.mark.parametrize(("suffix", "separator"), [("tsv", "\t"), ("txt", "  "), ("csv", ",")])
def test_a_ucr_file_has_a_take_on_each_line_and_its_test_part_beside_it(
    tmp_path, suffix, separator
):
    rows = np.column_stack([[1, -1] * 4, TAKES[:, :, 0]]).astype(float)
    rows[2, 31:] = np.nan
    for part, own in [("TRAIN", rows), ("TEST", rows[:2])]:
        np.savetxt(tmp_path / f"Motor_{part}.{suffix}", own, "%.7e", separator)
    for path in (tmp_path, tmp_path / f"Motor_TRAIN.{suffix}"):
        examples = examples_of(path)
        assert names_of(examples) == [1, -1] * 4
        assert examples.windows[2, :, 0].tolist() == [*TAKES[2, :30, 0], *[TAKES[2, 29, 0]] * 10]
        test = read_test_part(path, "signal")
        assert examples.source.truth(test, examples.classes).tolist() == [1, 0]


def test_a_training_and_a_testing_folder_are_kept_apart(tmp_path):
    a_file_each("training/{label}.{index}.json", "", exported)(tmp_path)
    (tmp_path / "testing").mkdir()
    (tmp_path / "testing/punch.9.json").write_text(exported(TAKES[0]))
    examples, test = examples_of(tmp_path), read_test_part(tmp_path, "signal")
    assert (len(examples.labels), examples.source.truth(test, examples.classes)) == (8, [1])


def save_sounds(folder, samples, subtype="PCM_16", rate=8000):
    for index, sound in enumerate(samples):
        (folder / LABELS[index]).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / LABELS[index] / f"{index}.wav", sound, rate, subtype)
    return folder


@pytest.mark.parametrize(
    ("subtype", "word"),
    [("PCM_U8", "int8"), ("PCM_24", "int24"), ("PCM_32", "int32"), ("FLOAT", "int16*0.0001")],
)
def test_a_sound_of_any_depth_is_the_same_sound(tmp_path, subtype, word):
    stereo = TAKES[..., :2] // 16 * 256
    usual = examples_of(save_sounds(tmp_path / "usual", stereo))
    other = examples_of(save_sounds(tmp_path / "other", stereo / 2**15, subtype))
    assert (usual.source.rate, str(other.source.words[1])) == (8000, word)
    assert usual.windows.tolist() == stereo.tolist()
    assert usual.source.windows(signals(tmp_path / "other")).tolist() == stereo.tolist()
    assert other.source.windows(signals(tmp_path / "usual")).tolist() == other.windows.tolist()


def test_a_wrong_rate_or_channel_count_is_named(tmp_path):
    source = examples_of(save_sounds(tmp_path / "mono", TAKES[..., 0])).source
    for samples, rate, message in [
        (TAKES[0, :, 0], 16000, "odd.wav: its sample rate is 16,000 Hz, but the model's is 8,000"),
        (TAKES[0, :, :2], 8000, "odd.wav: the data has 2 channels, but the model takes 1"),
    ]:
        soundfile.write(tmp_path / "mono/flex/odd.wav", samples, rate)
        with pytest.raises(InputError, match=message):
            source.windows(signals(tmp_path / "mono/flex/odd.wav"))
        with pytest.raises(InputError, match=r"flex/odd.wav has .* the same channels and sample"):
            examples_of(tmp_path / "mono")
    with pytest.raises(InputError, match="has 3 channels, but the model takes 1"):
        source.windows(as_table(TAKES, "signal"))


@pytest.mark.parametrize(
    ("dtype", "scale", "word"),
    [
        ("int8", 1 / 20, "int8"),
        ("uint16", 1, "uint16"),
        ("int64", 1, "int16"),
        ("float32", 1, "int16"),
        ("int64", 1000, "int24"),
    ],
)
def test_whole_numbers_stay_as_they_are(tmp_path, dtype, scale, word):
    rows = (np.abs(TAKES[..., 0].astype(int)) * scale).astype(dtype)
    np.savez(tmp_path / "rows.npz", x=rows, y=LABELS)
    examples = examples_of(tmp_path / "rows.npz")
    assert examples.source.words == (Word.parse(word),)
    assert examples.windows[..., 0].tolist() == rows.tolist()


def test_values_in_units_get_a_step_or_the_sensors_own(tmp_path):
    path = tmp_path / "rows.npz"
    np.savez(path, x=TAKES / 256, y=LABELS)
    chosen = examples_of(path)
    assert set(map(str, chosen.source.words)) == {"int16*0.0005"}
    assert np.abs(chosen.windows * 0.0005 - TAKES / 256).max() <= 0.000251
    declared = examples_of(path, inputs=Declaration.parse("int12*1/256"))
    assert declared.windows.tolist() == TAKES.tolist()
    with pytest.warns(GatewoodWarning, match="past its word"):
        loud = declared.source.windows(as_table(TAKES / 128, "signal"))
    assert loud.tolist() == (2 * TAKES).clip(-2048, 2047).tolist()
    for word, message in [("int11*1/256", "does not hold"), ("int16", "has fractions")]:
        with pytest.raises(InputError, match=message):
            examples_of(path, inputs=Declaration.parse(word))
    with pytest.raises(InputError, match="takes a sensor's whole numbers"):
        examples_of(arrays(tmp_path)).source.windows(signals(path))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.wav", "RIFF", "not a sound that can be read"),
        ("a.json", '{"values": [1]}', "only the JSON that Edge Impulse exports"),
        ("a.json", '{"payload": {"values": [[1], [2, 3]]}}', "must all be real numbers"),
        ("a.ts", "@classLabel true a\n@data\n1,2:3:a\n", "line 3 is not channels of numbers"),
        ("a.csv", "ax,ay\n" + text(TAKES[0, :, :2]), "have no labels"),
    ],
)
def test_what_cannot_be_learned_from_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        examples_of(tmp_path / name)


def test_other_kinds_point_to_this_one(tmp_path):
    with pytest.raises(InputError, match="`train signal`"):
        read_table(save_sounds(tmp_path, TAKES), "train", "aln")


def test_an_array_with_time_last_is_refused(tmp_path):
    np.savez(tmp_path / "rows.npz", x=TAKES.swapaxes(1, 2), y=LABELS)
    with pytest.raises(InputError, match="transpose"):
        examples_of(tmp_path / "rows.npz")


@pytest.mark.parametrize(("name", "rate"), [("{}.1x.csv", 16_000), ("{}.csv", 16)])
def test_edge_impulses_timestamp_is_in_milliseconds_at_any_rate(tmp_path, name, rate):
    for label, take in zip(("flex", "punch"), TAKES, strict=False):
        rows = np.column_stack([np.arange(len(take)) / 16, take])
        (tmp_path / name.format(label)).write_text("timestamp,ax,ay,az\n" + text(rows))
    assert examples_of(tmp_path).source.rate == rate

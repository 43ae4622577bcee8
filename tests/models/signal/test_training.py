"""The signal trainer, on made-up signals whose answers are known."""

import numpy as np
import pytest

from gatewood import CoreOptions, GatewoodError, SignalClassifier, SignalRegressor, load_board
from gatewood.models.encoding.raw import Word
from gatewood.models.modelfile import fingerprint
from gatewood.models.signal import training
from gatewood.models.signal.bands import band_pass
from gatewood.models.signal.bank import Operation
from gatewood.models.signal.channels import scaled_channels
from gatewood.models.signal.distortion import Distortion, distortions
from gatewood.rtl.signal.size import needs


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    for name, value in {"USUAL_TREES": 72, "MOST_COPIES": 3, "SWAPPING_ROUNDS": 6}.items():
        monkeypatch.setattr(training, name, value)


def tones(frequencies, length=96, noise=0.7, seed=0):
    """In cycles a sample, at any phase and loudness."""
    rng, shape = np.random.default_rng(seed), (len(frequencies), 1)
    waves = np.sin(2 * np.pi * (np.outer(frequencies, np.arange(length)) + rng.random(shape)))
    waves = (waves + rng.normal(0, noise, waves.shape)) * rng.lognormal(0, 0.3, shape)
    return (300 * waves).astype(np.int16)[..., None]


def tone_classes(count=480):
    y = np.arange(count) % 3
    return tones(np.array([0.1, 0.14, 0.31])[y]), y


def fitted(x, y, **settings):
    return SignalClassifier(confirm=False, **settings).fit(x[::2], y[::2])


@pytest.mark.parametrize("frequency", [0.03, 0.11, 0.25, 0.42])
def test_a_band_passes_its_frequency_and_little_else(frequency):
    grid = np.linspace(0, 0.5, 501)
    gains = np.ones(len(grid))
    for operation, delay in band_pass(frequency, 5, 30):
        gains *= abs((np.cos if operation == Operation.SUM else np.sin)(np.pi * grid * delay))
    assert abs(grid[gains.argmax()] - frequency) < 0.01
    assert gains[abs(grid - frequency) > 0.04].max() < gains.max() / 2


@pytest.mark.parametrize("resting", [0, 8_000_000])
def test_tones_are_told_apart_in_noise_on_any_resting_level(resting):
    x, y = tone_classes()
    x = x.astype(np.int32) + resting
    classifier = fitted(x, y)
    assert classifier.model_.engine == "stored"
    assert classifier.score(x[1::2], y[1::2]) > 0.95


def test_the_order_of_two_events_is_learned():
    y = np.arange(400) // 2 % 2
    x = np.concatenate([tones(0.1 + 0.2 * y, 48), tones(0.3 - 0.2 * y, 48, seed=1)], axis=1)
    assert fitted(x, y).score(x[1::2], y[1::2]) > 0.95


def test_no_distortion_is_used_where_a_small_change_of_level_is_the_class(caplog):
    rng, y = np.random.default_rng(0), np.arange(400) // 2 % 2
    x = rng.normal(0, 1, (400, 256, 1)) * (1000 + 250 * y)[:, None, None]
    caplog.set_level("INFO", "gatewood")
    classifier = fitted(x.astype(np.int16), y)
    assert "no distortion" in caplog.text
    assert classifier.score(x[1::2].astype(np.int16), y[1::2]) > 0.9


def test_a_quantity_is_learned():
    speeds = np.random.default_rng(0).uniform(600, 3000, 600)
    x = tones(speeds / 10_000, noise=0.3)
    regressor = SignalRegressor(confirm=False).fit(x[::2], speeds[::2])
    assert regressor.score(x[1::2], speeds[1::2]) > 0.95


def test_a_high_rate_gets_logic_within_the_budget():
    x, y = tone_classes()
    classifier = fitted(x, y, rate=50e6, luts=600)
    needed = needs(classifier.model_, CoreOptions())
    assert classifier.model_.engine == "logic"
    assert 500 < needed.luts <= 600 and needed.interval == 96
    assert classifier.score(x[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize("luts", [480, 600])
def test_a_budget_near_the_stored_engines_own_size_is_still_well_spent(luts):
    x, y = tone_classes(240)
    x = np.tile(x, 4)
    assert fitted(x, y, luts=luts).score(x[1::2], y[1::2]) > 0.8


def test_the_stored_engine_keeps_up_with_the_rate_that_is_asked():
    x, y = tone_classes()
    model = fitted(x, y, rate=120_000).model_
    assert model.engine == "stored"
    assert 70 * 96 < needs(model, CoreOptions()).interval <= 100 * 96


def test_a_small_board_gets_a_model_that_fits_its_block_ram():
    x, y = tone_classes()
    board = load_board("icestick")
    model = fitted(x, y, board="icestick").model_
    assert needs(model, CoreOptions(board=board)).block_rams <= board.block_rams


def test_what_cannot_be_met_is_refused():
    x, y = tone_classes(60)
    with pytest.raises(GatewoodError, match="no room for any tree"):
        fitted(x, y, luts=16)
    with pytest.raises(GatewoodError, match="at most a sample a clock"):
        fitted(x, y, rate=50e6, board="icebreaker")


def test_the_model_does_not_depend_on_the_threads(monkeypatch):
    x, y = tone_classes(240)
    prints = set()
    for threads in 1, 3:
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        prints.add(fingerprint(fitted(x, y)))
    assert len(prints) == 1


def test_a_channel_is_scaled_to_its_range_but_never_clipped_needlessly():
    rng = np.random.default_rng(0)
    windows = rng.integers([-9000, 2000, -3], [9000, 2100, 4], (10, 50, 3))
    words = Word(True, 16), Word(False, 12), Word(True, 32)
    assert scaled_channels(windows, words, 24) == ((0, 8), (2048, 13), (0, 17))
    assert scaled_channels(windows, words, 13) == ((0, -2), (2048, 6), (0, 10))


def test_only_channels_that_could_be_axes_are_turned():
    rng = np.random.default_rng(0)
    windows = rng.integers(-1000, 1000, (20, 30, 3)).astype(np.int16)
    assert distortions(windows)[0].turn
    assert not distortions(windows // np.array([1, 1, 50], np.int16))[0].turn
    assert not distortions(windows[..., :2])[0].turn
    offsets = np.zeros(3, np.int64)
    turned = Distortion(turn=0.5).applied(windows, offsets, rng)
    assert abs(np.linalg.norm(turned, axis=2) - np.linalg.norm(windows, axis=2)).max() < 1
    assert abs(turned - windows).mean() > 50
    assert (Distortion().applied(windows, offsets, rng) == windows).all()

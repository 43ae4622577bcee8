"""How long a window is, and how far apart windows start, where the user does not say."""

import numpy as np
import pandas as pd

from gatewood.models.errors import InputError
from gatewood.models.progress import log
from gatewood.models.recordings.takes import Take

SHORTEST_WINDOW, USUAL_WINDOW, LONGEST_DEFAULT, LONGEST_WINDOW = 8, 128, 16_384, 65_536
MOTION_SECONDS, SOUND_SECONDS, SOUND_RATE = 2, 1, 1000
SAMPLES_A_TAKE, MANY_ROWS = 32, 10
"""Takes of no known rate are whole examples if there is one for each so many samples of their
length. So are this many rows of one length."""
ENOUGH_WINDOWS, SHORTEST_HALVED = 30, 32
"""A log's window is halved until there are so many for each class, or it is so short."""


def choose_window(
    takes: list[Take], kinds: pd.Series, rate: float | None, window: int | None
) -> tuple[int, int, bool]:
    """The window, the hop, and whether takes are padded. `kinds` are the takes' classes."""
    lengths = pd.Series([len(take.samples) for take in takes])
    if window and window > lengths.max():
        raise InputError(
            f"--window is {window:,} samples, but the longest take or stretch of one label has "
            f"{lengths.max():,}; give a shorter window"
        )
    are_whole = np.mean([take.is_whole for take in takes]) > 0.5
    if not window:
        usual = _usual(rate)
        longest = 2 * usual if rate else max(2 * usual, SAMPLES_A_TAKE * len(takes))
        if takes[0].is_row and len(takes) >= MANY_ROWS and lengths.nunique() == 1:
            longest = LONGEST_WINDOW
        if are_whole and lengths.median() <= longest:
            most = lengths.quantile(0.9, "higher")
            window = min(int(lengths[lengths <= 1.25 * most].max()), LONGEST_WINDOW)
        else:
            window = _for_logs(lengths, kinds, usual)
        if window < (2 if takes[0].is_row else SHORTEST_WINDOW):
            raise InputError(
                f"the takes or stretches of one label have about {lengths.median():g} samples, "
                "too few for a window; check which column is the label, or for rows that are not "
                "in order of time, use the kind aln"
            )
        if not (takes[0].is_row and (lengths == window).all()):
            log.info("Taking a window of %s samples; --window N gives another.", f"{window:,}")
    are_examples = bool(are_whole and lengths.median() < 1.5 * window)
    return window, window if are_examples else window // 2, are_examples and lengths.nunique() > 1


def _usual(rate: float | None) -> int:
    if not rate:
        return USUAL_WINDOW
    seconds = SOUND_SECONDS if rate >= SOUND_RATE else MOTION_SECONDS
    return int(np.clip(round(rate * seconds), SHORTEST_HALVED, LONGEST_DEFAULT))


def _for_logs(lengths: pd.Series, kinds: pd.Series, window: int) -> int:
    """Short enough that most stretches of every class hold one, and that there are plenty."""
    total = lengths.groupby(kinds, sort=False).sum().mean()
    # Stretches that are short already are gestures, which a window should hold whole.
    least = 2 * SHORTEST_HALVED if lengths.median() > min(window, USUAL_WINDOW) else np.inf
    while window >= least and 2 * total / window < ENOUGH_WINDOWS:
        window //= 2
    # Scraps, as between two lost samples, should not shorten every window.
    is_fair = lengths >= lengths.groupby(kinds, sort=False).transform("max") / 4
    short = lengths[is_fair].groupby(kinds, sort=False).quantile(0.2, "lower")
    return int(min(window, short[short >= min(short.max(), 2 * SHORTEST_WINDOW)].min()))

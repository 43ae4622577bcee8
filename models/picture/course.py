"""One run of training, for a given design and number of trees."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.picture.design import Design
from gatewood.models.picture.supply import MOST_DRAWS, Supply
from gatewood.models.sliding.search import Frames, Search
from gatewood.models.sliding.trees import BLOCK

SLOTS = 7
"""Two LUT4 hold an AND of so many literals."""
TREES_A_REGION = 6
"""Each region takes logic, and on an iCE40 flip-flops share an enable in eights."""

# Each phase ends when this share of the rounds is done.
GROWING, SHARING, STEERING, REPLACING = 0.25, 0.5, 0.5, 0.9

FIRST_SHARE = 0.1
REPLACED_SHARES = 0.045, 0
"""At first and at last, the share of trees that a round replaces."""
SAMPLE_SHARES = 0.4, 1.6
"""Fewer and fewer changes are worth making, and it takes more pictures to tell which."""
RATES = 0.5, 0.2
RIDGE = 1.0
"""The penalty on a vote of 1 is half of this, where each picture's loss counts once."""
SETTLING_RATES = 0.25, 0.2, 0.15, 0.12, 0.1, 0.08
"""For the last rounds, in which only the votes change."""
FIRST_STRENGTH, LEAST_STRENGTH, MOST_STRENGTH = 0.7, 0.3, 1.3
STEERING_PACE, MOST_PACE = 10, 0.3
EXTRA_DOUBT = 0.01
"""Distorted pictures should be as doubtful as unseen ones are, and this much more."""
LEAST_CHANCE = 0.002
"""A wrong label counts as no worse than this."""
FEWEST_ROUNDS, BLOCKS_BY_ROOT, MOST_ROUND_BYTES = 8, 0.6, 4e8


class Effort(NamedTuple):
    rounds: int
    blocks: int
    """Of the pictures that a round keeps, on average."""


class Course:
    def __init__(
        self,
        design: Design,
        trees: int,
        classes: int,
        rng: np.random.Generator,
        run: Callable = map,
    ) -> None:
        self.design, self.trees = design, trees
        regions = [region.positions(design.planes.columns) for region in design.regions]
        self.search = Search(regions, np.array(list(design.literals)), SLOTS, classes, rng, run)
        self.strength, self.doubt = FIRST_STRENGTH, 1.0
        self.sharpening = 1.0
        """How much surer than its logits the forest may be, going by the held pictures."""

    def follow(
        self,
        effort: Effort,
        supply: Supply,
        held: Supply | None = None,
        final: Supply | None = None,
        after_round: Callable[[], object] = lambda: None,
    ) -> None:
        """Pictures that are `held` out steer the distortions at first. Then `final` takes over."""
        for done in np.arange(effort.rounds) / effort.rounds:
            if done >= STEERING:
                if held and len(self.search):
                    self.sharpening = held.sharpening(self.search, self.design.planes)
                supply, held = final or supply, None
            elif held and len(self.search):
                self._steer(held, min(MOST_PACE, STEERING_PACE / effort.rounds))
            self._round(supply, round(effort.blocks * np.interp(done, [0, 1], SAMPLE_SHARES)), done)
            after_round()
        for rate in SETTLING_RATES[: 1 + effort.rounds // 10]:
            self.search.fit_votes(self._draw(supply, 2 * effort.blocks), rate, RIDGE / supply.count)

    def _round(self, supply: Supply, blocks: int, done: float) -> None:
        search, trees, replaced = self.search, self.trees, 0
        if done > GROWING:
            excess = TREES_A_REGION ** np.interp(done, [GROWING, SHARING], [1, 0])
            search.keep_regions(round(excess * regions_for(trees)))
            replaced = round(len(search) * np.interp(done, [GROWING, REPLACING], REPLACED_SHARES))
        frames, rate = self._draw(supply, max(1, blocks)), np.interp(done, [0, 1], RATES)
        batch = search.fit_votes(frames, float(rate), RIDGE / supply.count, replaced)
        search.rewire(batch)
        wanted = trees * np.interp(done, [0, GROWING], [FIRST_SHARE, 1])
        search.grow(batch, ceil(wanted) - len(search))

    def losses(self, held: Supply) -> NDArray:
        return -np.log(held.right_chances(self.search, self.design.planes) + LEAST_CHANCE)

    def _draw(self, supply: Supply, blocks: int) -> Frames:
        distortion = self.design.distortion.scaled(self.strength)
        frames, self.doubt = supply.draw(
            self.search, self.design.planes, distortion, blocks, self.doubt
        )
        return frames

    def _steer(self, held: Supply, pace: float) -> None:
        wanted = 1 - held.right_chances(self.search, self.design.planes).mean() + EXTRA_DOUBT
        strength = self.strength * (wanted / self.doubt) ** pace
        self.strength = float(np.clip(strength, LEAST_STRENGTH, MOST_STRENGTH))


def regions_for(trees: int) -> int:
    return 1 + trees // TREES_A_REGION


def affordable(work: float, design: Design, trees: int, classes: int) -> Effort:
    """Work is counted, not timed, so the model depends on the seed alone. A unit is about 1 ns."""
    planes = design.planes
    cells = planes.lines * planes.columns
    positions = np.mean([len(region.positions(planes.columns)) for region in design.regions])
    drawn = cells * (0.4 * planes.bands + 0.15 * len(planes.planes))
    drawn += trees * (0.5 + positions / 40 + classes / 60)
    kept = 2 * cells * planes.bands + trees * (3 + positions / 7 + classes / 10) + trees**2 / 400
    blocks = work / (BLOCK * (MOST_DRAWS * drawn + kept))
    # More rounds, and larger ones, are worth about the same.
    most = MOST_ROUND_BYTES / (MOST_DRAWS * BLOCK * cells * planes.bands)
    per_round = int(np.clip(BLOCKS_BY_ROOT * blocks**0.5, 1, most))
    return Effort(max(FEWEST_ROUNDS, round(blocks / per_round)), per_round)

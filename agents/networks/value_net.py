"""The expert's values: of a chain end, of a position, and of either a few draws later.

The network sees the `summary`, and a `matching` network sees the `end_features` before it. There
are two outputs: the chance of a win, and the expected *strokes score*, from 0 to 1, which falls
with the strokes. A *value* blends the two, as the reward that the expert plays for asks.
"""

from typing import NamedTuple

import numpy as np

from golf_agents.networks.end_features import END_SIZE, EndFeatures
from golf_agents.networks.end_net import EndNet, head_start, strokes_of
from golf_agents.networks.summary import SUMMARY_SIZE, add_summaries
from golf_agents.storage.config import ExpertConfig
from golf_agents.storage.tensor_files import Tensors
from golf_env.cards import TABLEAU_CARDS
from golf_env.model.chain_ends import ChainEnds
from golf_env.observations import position_keys
from golf_env.rules import BLEND_STROKES, CARD_POINTS, WIN_POINTS
from golf_env.variant import Variant

WIN, STROKES_SCORE = range(2)
_WIN_WEIGHTS = {
    "win": 0.9,
    "strokes": 0.0,
    "activity": WIN_POINTS / (WIN_POINTS + TABLEAU_CARDS * CARD_POINTS),
}
_BLOCK = 512  # ends described at once, so that their rows stay in the cache


class Draws(NamedTuple):
    """Every rank that the next draw could show, for some chain ends."""

    end: np.ndarray  # (d,) whose draw it is
    rank: np.ndarray  # int8 (d,)
    chance: np.ndarray  # (d,)
    unseen: np.ndarray  # int8 (d, 13), afterwards

    @classmethod
    def from_unseen(cls, unseen: np.ndarray) -> "Draws":
        end, index = np.nonzero(unseen)
        left = unseen[end]
        chance = left[np.arange(len(end)), index] / unseen.sum(axis=1)[end]
        left[np.arange(len(end)), index] -= 1
        return cls(end, (index + 1).astype(np.int8), chance, left)

    def average(self, outputs: np.ndarray) -> np.ndarray:
        """Each end's mean of (d, k) outputs. Every end must have a draw."""
        first_draws = np.flatnonzero(np.diff(self.end, prepend=-1))
        return np.add.reduceat(self.chance[:, None] * outputs, first_draws)


class ValueNet:
    def __init__(self, weights: Tensors, config: ExpertConfig, variant: Variant) -> None:
        self.variant = variant
        self._net = EndNet(weights)
        # With this adjacency, the features are those that the network was trained on.
        self._adjacency = variant.at_least(config.size).adjacency
        self._features = EndFeatures(self._adjacency) if config.network == "matching" else None

        strokes = np.arange(TABLEAU_CARDS + 1)
        if config.reward == "win":
            score = np.exp(-strokes / BLEND_STROKES)
        else:
            score = 1 - strokes / TABLEAU_CARDS
        # The outputs for each number of strokes.
        self.final = np.column_stack([strokes == 0, score])
        win_weight = _WIN_WEIGHTS[config.reward]
        self.blend = np.array([win_weight, 1 - win_weight])

    def of_ends(self, tableaus: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        """Return (m, 2): the outputs for drawing with these cards left.

        The outputs are exact where the result is already known.
        """
        strokes = strokes_of(tableaus)
        stocks = unseen.sum(axis=1, dtype=np.int8)
        outputs = self.final[strokes]
        unknown = np.flatnonzero((strokes > 0) & (stocks > 0))
        first = self._net.first
        for start in range(0, len(unknown), _BLOCK):
            part = unknown[start : start + _BLOCK]
            cards = (tableaus[part], unseen[part])
            if self._features:
                sums = self._features(*cards, stocks[part]) @ first[:END_SIZE]
            else:
                sums = np.zeros((len(part), first.shape[1]), np.float32)
            winnable = add_summaries(*cards, self._adjacency, first[-SUMMARY_SIZE:], sums)
            logits = self._net.outputs(sums) + head_start(strokes[part], stocks[part])
            chances = 1 / (1 + np.exp(np.minimum(-logits, 60), dtype=float))
            chances[:, WIN] *= winnable
            outputs[part] = chances
        return outputs

    def of_positions(
        self, tableaus: np.ndarray, wastes: np.ndarray, unseen: np.ndarray, draws: int = 0
    ) -> np.ndarray:
        """Return (n, 2): the outputs of each position's best-looking end, that many draws later."""
        ends = ChainEnds.find(tableaus, wastes, self.variant)

        # Lines that meet again are valued once.
        keys = position_keys(ends.tableau, unseen[ends.position])
        _, firsts, twin = np.unique(keys, return_index=True, return_inverse=True)
        tableaus = ends.tableau[firsts]
        unseen = unseen[ends.position[firsts]]

        outputs = self.of_ends(tableaus, unseen)
        best = twin[ends.best((outputs @ self.blend)[twin])]
        if not draws:
            return outputs[best]
        chosen, twin = np.unique(best, return_inverse=True)
        return self.look_ahead(tableaus[chosen], unseen[chosen], draws)[twin]

    def look_ahead(self, tableaus: np.ndarray, unseen: np.ndarray, draws: int) -> np.ndarray:
        """Return (m, 2): the mean outputs after that many draws.

        The best-looking chain follows each draw.
        """
        outputs = self.final[strokes_of(tableaus)]
        open_ended = unseen.any(axis=1)
        if not draws or not open_ended.any():
            return self.of_ends(tableaus, unseen)

        tableaus = tableaus[open_ended]
        after = Draws.from_unseen(unseen[open_ended])
        by_draw = self.of_positions(tableaus[after.end], after.rank, after.unseen, draws - 1)
        outputs[open_ended] = after.average(by_draw)
        return outputs

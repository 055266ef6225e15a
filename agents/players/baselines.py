"""The three agents that learn nothing: `random`, `greedy` and `chain`."""

import numpy as np

from golf_agents.agent import BatchAgent, best_legal, trial_position
from golf_env.cards import DRAW
from golf_env.model.chains import longest_chains
from golf_env.observations import Observations
from golf_env.variant import Variant


class RandomAgent(BatchAgent):
    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def choose(self, observations: Observations, mask: np.ndarray) -> np.ndarray:
        return best_legal(self._rng.random(mask.shape), mask)


class GreedyAgent(BatchAgent):
    def choose(self, observations: Observations, mask: np.ndarray) -> np.ndarray:
        return mask.argmax(axis=1)


class ChainAgent(BatchAgent):
    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self._adjacency = variant.adjacency

    def under(self, variant: Variant) -> "ChainAgent":
        return ChainAgent(variant)

    def warm_up(self) -> None:
        self.choose(*trial_position())

    def choose(self, observations: Observations, mask: np.ndarray) -> np.ndarray:
        lengths = np.zeros(mask.shape)
        lengths[:, :DRAW] = longest_chains(
            observations.tableau, observations.waste, self._adjacency
        )
        return best_legal(lengths, mask)

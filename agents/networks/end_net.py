"""The small network that scores chain ends, for both `ppo` and `expert`.

`learning` has the same network in torch.
"""

import numpy as np

from golf_agents.storage.tensor_files import Tensors
from golf_env.cards import TABLEAU_CARDS

LAYERS = ("first", "second", "heads")
# The first two outputs start from the lead over a steady pace, so an untrained network already
# clears cards.
_CARDS_PER_DRAW = 1.7
_LEAD_SLOPES = np.array([0.4, 0.2], np.float32)


def strokes_of(tableaus: np.ndarray) -> np.ndarray:
    return (tableaus != 0).reshape(-1, TABLEAU_CARDS).sum(axis=1)


def head_start(strokes: np.ndarray, stocks: np.ndarray) -> np.ndarray:
    """Return float32 (m, 2), to add to the first two outputs."""
    lead = _CARDS_PER_DRAW * stocks - strokes
    return lead.astype(np.float32)[:, None] * _LEAD_SLOPES


class EndNet:
    def __init__(self, weights: Tensors) -> None:
        self.first, self._second, self._heads = (
            np.ascontiguousarray(weights[f"{name}.weight"].T) for name in LAYERS
        )
        self._biases = [weights[f"{name}.bias"] for name in LAYERS]

    def outputs(self, sums: np.ndarray) -> np.ndarray:
        """Finish the forward pass. `sums` is the inputs times `first`, and is overwritten."""
        for bias, weight in zip(self._biases, (self._second, self._heads), strict=False):
            sums += bias
            sums = np.maximum(sums, 0, out=sums) @ weight
        return sums + self._biases[-1]

"""The network of `networks.end_net` in torch. Tests hold the two to the same outputs."""

import functools
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from golf_agents.networks.end_features import EndFeatures, could_be_unseen
from golf_agents.networks.end_net import LAYERS
from golf_agents.players.baselines import ChainAgent
from golf_agents.storage.tensor_files import Tensors
from golf_env.batch import Batch
from golf_env.model.chain_ends import ChainEnds
from golf_env.settings import Settings
from golf_env.variant import Variant

_SAMPLE_GAMES = 128
# These floors keep whitening from blowing up a feature that hardly varies.
_MIN_SPREAD = 0.2
_MIN_VARIANCE = 0.02


@functools.cache
def _whitening(variant: Variant, counts_cards: bool) -> dict[str, np.ndarray]:
    """Measure the features on some seeded games of `chain`. Free draws show more chain ends."""
    batch = Batch(_SAMPLE_GAMES, Settings(variant))
    agent = ChainAgent(variant)
    features = EndFeatures(variant.adjacency)
    everyone = np.ones(_SAMPLE_GAMES, bool)
    batch.seed(range(_SAMPLE_GAMES), everyone)
    batch.deal(everyone)

    parts: list[np.ndarray] = []
    while not batch.over().all():
        seen = batch.seen()
        ends = ChainEnds.find(seen.tableau, seen.waste, variant)
        unseen = seen.unseen if counts_cards else could_be_unseen(seen, variant.shape)
        parts.append(features(ends.tableau, unseen[ends.position], seen.stock[ends.position]))
        batch.move(agent.choose(seen, batch.masks()), idle=batch.over())

    rows = np.concatenate(parts).astype(float)
    spread = np.maximum(rows.std(axis=0), _MIN_SPREAD)
    variances, axes = np.linalg.eigh(np.cov((rows / spread).T))
    matrix = axes / np.sqrt(variances + _MIN_VARIANCE) @ axes.T / spread
    return {"centre": rows.mean(axis=0), "whitening": matrix}


class EndNetwork(nn.Module):
    """A network that scores chain ends.

    After `whiten`, it learns on decorrelated inputs. That helps because its features are sums that
    rise and fall together.
    """

    def __init__(self, inputs: int, width: int, second_width: int, outputs: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.second = nn.Linear(width, second_width)
        self.heads = nn.Linear(second_width, outputs)

    def whiten(self, variant: Variant, counts_cards: bool = True) -> None:
        """Whiten the first of the inputs, which are those of `EndFeatures`."""
        for name, values in _whitening(replace(variant, forced_play=False), counts_cards).items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))
        nn.init.normal_(self.heads.weight, std=0.01)
        nn.init.zeros_(self.heads.bias)

    def _first_layer(self) -> tuple[torch.Tensor, torch.Tensor]:
        if not hasattr(self, "whitening"):
            return self.first.weight, self.first.bias
        centre = self.get_buffer("centre")
        whitened = self.first.weight[:, : len(centre)] @ self.get_buffer("whitening")
        weight = torch.cat([whitened, self.first.weight[:, len(centre) :]], 1)
        return weight, self.first.bias - whitened @ centre

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        hidden = nn.functional.linear(rows, *self._first_layer()).relu_()
        hidden = self.second(hidden).relu_()
        return self.heads(hidden)

    def weights(self) -> Tensors:
        """Return the weights for playing, with the whitening folded into the first layer."""
        layers = (
            self._first_layer(),
            (self.second.weight, self.second.bias),
            (self.heads.weight, self.heads.bias),
        )
        weights: Tensors = {}
        for name, (weight, bias) in zip(LAYERS, layers, strict=True):
            weights[f"{name}.weight"] = weight.detach().cpu().numpy().copy()
            weights[f"{name}.bias"] = bias.detach().cpu().numpy().copy()
        return weights

"""The `ppo` agent: a trained MaskablePPO actor, run in numpy so that playing needs no torch."""

import numpy as np

from golf_agents.agent import BatchAgent, best_legal, trial_position
from golf_agents.networks.end_features import EndFeatures, could_be_unseen
from golf_agents.networks.end_net import EndNet, head_start, strokes_of
from golf_agents.networks.policy_features import policy_features, uncounted
from golf_agents.storage.config import PPOConfig
from golf_agents.storage.tensor_files import Tensors
from golf_env.cards import ACTIONS, DRAW
from golf_env.model.chain_ends import ChainEnds
from golf_env.observations import Observations
from golf_env.settings import observation_space
from golf_env.variant import Variant
from golf_env.wrappers import OneHot


class PolicyAgent(BatchAgent):
    """Takes the policy's likeliest legal action: one forward pass a move."""

    variant: Variant

    def __init__(self, weights: Tensors, config: PPOConfig, variant: Variant) -> None:
        self._weights = weights
        self._config = config
        self.variant = variant
        self._adjacency = variant.at_least(config.size).adjacency
        self._one_hot = OneHot(observation_space(count_cards=config.count_cards))
        self.needs_unseen = config.count_cards
        self.is_blind = not config.count_cards
        if config.policy == "ends":
            self._features = EndFeatures(self._adjacency)
            self._net = EndNet(weights)

    def under(self, variant: Variant) -> "PolicyAgent":
        return PolicyAgent(self._weights, self._config, variant)

    def warm_up(self) -> None:
        self.choose(*trial_position())

    def choose(self, observations: Observations, mask: np.ndarray) -> np.ndarray:
        actions = mask.argmax(axis=1)
        has_choice = mask.sum(axis=1) > 1
        if has_choice.any():
            scores = getattr(self, f"_score_{self._config.policy}")(observations.at(has_choice))
            actions[has_choice] = best_legal(scores, mask[has_choice])
        return actions

    def _layer(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _score_ends(self, seen: Observations) -> np.ndarray:
        unseen = seen.unseen if self.needs_unseen else could_be_unseen(seen, self.variant.shape)
        ends = ChainEnds.find(seen.tableau, seen.waste, self.variant)
        stocks = seen.stock[ends.position]
        starts = ends.starts()
        rows = self._features(ends.tableau, unseen[ends.position], stocks)
        outputs = self._net.outputs(rows @ self._net.first)

        outlook = outputs[:, 0] + head_start(strokes_of(ends.tableau), stocks)[:, 0]
        scores = (self._weights["sharpness"] * outlook + outputs[:, 1]).astype(float)
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[ends.position])
        return np.add.reduceat(odds[:, None] * ends.first_moves(), starts)

    def _score_mlp(self, seen: Observations) -> np.ndarray:
        hidden = self._one_hot(seen.as_dict())
        for name in ("mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2"):
            sums = self._layer(name, hidden)
            hidden = np.tanh(sums) if self._config.activation == "tanh" else sums.clip(0)
        return self._layer("action_net", hidden)

    def _score_columns(self, seen: Observations) -> np.ndarray:
        unseen = seen.unseen if self.needs_unseen else uncounted(seen, self.variant.shape)
        rows, playable, games, columns = policy_features(
            seen.tableau, seen.waste, unseen, self._adjacency
        )

        layer = self._layer
        position = layer("position_out", layer("position_in", rows).clip(0)).clip(0)
        column = (layer("column_in", playable) + layer("context", position[games])).clip(0)
        logits = np.full((len(rows), ACTIONS), np.finfo(np.float32).min)
        logits[games, columns] = layer("play", layer("column_out", column).clip(0)).ravel()
        logits[:, DRAW] = layer("draw", position).ravel()
        return logits

"""The default policy for MaskablePPO: one small network scores every chain end.

An action's probability is that of the ends whose chains start with it, and the position's value is
the mean of the ends' values under those probabilities. An end's score grows with its value, so that
the critic teaches the actor.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from golf_agents.learning.end_network import EndNetwork
from golf_agents.learning.golf_policy import GolfPolicy
from golf_agents.networks.end_features import END_SIZE, EndFeatures, could_be_unseen
from golf_agents.networks.end_net import head_start, strokes_of
from golf_agents.storage.tensor_files import Tensors
from golf_env.cards import ACTIONS, DEPTH, DRAW, FULL
from golf_env.errors import InputError, check_array, check_choice
from golf_env.model.chain_ends import ChainEnds
from golf_env.observations import Observations, position_keys
from golf_env.variant import Variant

_FIRST_SHARPNESS = 6.0
# The critic starts near each reward's returns, as `golf train` scales them. Otherwise it would
# flatten the outlooks to get there. Each entry has three weights: of the outlook's sigmoid, of the
# outlook, and of the cards left.
_FIRST_CRITICS = {
    "blend": (2.0, 0, 0),
    "win": (0.3, 0, 0),
    "strokes": (0.0, 0.25, 0),
    "activity": (0.5, 0.17, 1 / 15),
}
_KEPT_ROWS = 250_000  # 200 MB, of which only the part in use is ever touched
_MIN_CHANCE = 1e-20


def reward_scale(reward: str, variant: Variant) -> float:
    """Return the factor that brings a reward's returns near 1.

    One set of hyperparameters then suits every reward and size.
    """
    in_cards = {"strokes": 1 / 10, "activity": 1 / 150}
    return in_cards[reward] * (FULL.cards / variant.shape.cards) if reward in in_cards else 1.0


class _Rollout:
    """The features that a rollout computed, kept for the update that follows it."""

    def __init__(self) -> None:
        self.rows = np.empty((_KEPT_ROWS, END_SIZE), np.float32)
        self.firsts: dict[bytes, int] = {}
        self.filled = 0
        self.was_used = False

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Rollout, ()

    def keep(self, keys: list[bytes], ends: ChainEnds, rows: np.ndarray) -> None:
        if self.was_used:
            self.firsts = {}
            self.filled = 0
            self.was_used = False
        if self.filled + len(rows) <= _KEPT_ROWS:
            self.firsts.update(zip(keys, (self.filled + ends.starts()).tolist(), strict=True))
            self.rows[self.filled : self.filled + len(rows)] = rows
            self.filled += len(rows)

    def find(self, keys: list[bytes], ends: ChainEnds) -> np.ndarray | None:
        self.was_used = True
        firsts = np.array([self.firsts.get(key, -1) for key in keys])
        if (firsts < 0).any():
            return None
        places = (firsts - ends.starts())[ends.position] + np.arange(len(ends.nodes))
        return self.rows.take(places, axis=0)


class ChainEndsPolicy(GolfPolicy):
    """A policy for MaskablePPO, with features made for Golf.

    It takes its rules and reward from the env.

        env = golf_agents.GolfVecEnv(256, count_cards=True)
        model = MaskablePPO(golf_agents.ChainEndsPolicy, env)
    """

    _uncounted = staticmethod(could_be_unseen)

    def __init__(
        self,
        observation_space: Any,
        action_space: Any,
        *arguments: Any,
        reward: str | None = None,
        **keywords: Any,
    ) -> None:
        of_env = getattr(action_space, "golf_label", {}).get("reward", "blend")
        self.reward = reward or of_env.removeprefix("scaled ")
        self._is_scaled = of_env.startswith("scaled ")
        check_choice("reward", self.reward, _FIRST_CRITICS)
        super().__init__(observation_space, action_space, *arguments, **keywords)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"reward": self.reward}

    def _play(self, variant: Variant) -> None:
        super()._play(variant)
        self._features = EndFeatures(self._for_features.adjacency)
        self._rollout = _Rollout()

    def _make_layers(self) -> None:
        self.network = EndNetwork(END_SIZE, self.width, self.width // 2, outputs=3)
        counts = "unseen" in self.observation_space.keys()  # type: ignore[attr-defined]  # noqa: SIM118
        self.network.whiten(self.variant, counts)
        log_sharpness = torch.tensor(np.log(_FIRST_SHARPNESS), dtype=torch.float32)
        self.log_sharpness = nn.Parameter(log_sharpness)

        # This layer gives an end's value as a return. Its inputs are the end's outlook, a free
        # term, and the cards played on the way.
        self.value_net = nn.Linear(3, 1)
        weight = torch.tensor([[_FIRST_CRITICS[self.reward][0], 0.1, 0.0]])
        self.value_net.load_state_dict({"weight": weight, "bias": torch.zeros(1)})

    @torch.compiler.disable
    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        """Check the masks against the policy's rules, since training comes this way.

        Under the wrong rules, training would go on, and would never try some cards.
        """
        if action_masks is not None:
            tops = obs["tableau"][:, ::DEPTH].cpu().numpy()
            waste = obs["waste"].cpu().numpy().reshape(-1, 1)
            plays = (Variant(self.rules).adjacency[waste.astype(int)] >> tops.astype(int)) & 1
            masks = check_array("the masks", action_masks).reshape(-1, ACTIONS)
            if (masks[:, :DRAW] > plays).any():
                raise InputError(
                    f"the env allows a move that {self.rules} rules do not; "
                    "give policy_kwargs its rules"
                )
        return super().forward(obs, deterministic, action_masks)

    def _describe(self, seen: Observations, ends: ChainEnds) -> np.ndarray:
        return self._features(ends.tableau, seen.unseen[ends.position], seen.stock[ends.position])

    def _rows(self, seen: Observations, ends: ChainEnds) -> np.ndarray:
        keys = position_keys(*seen).tolist()
        if torch.is_grad_enabled():
            rows = self._rollout.find(keys, ends)
            return self._describe(seen, ends) if rows is None else rows
        described = self._describe(seen, ends)
        self._rollout.keep(keys, ends, described)
        return described

    def _score(self, seen: Observations) -> tuple[torch.Tensor, torch.Tensor]:
        ends = ChainEnds.find(seen.tableau, seen.waste, self.variant)
        strokes = strokes_of(ends.tableau)
        played = (strokes_of(seen.tableau)[ends.position] - strokes).astype(np.float32)
        start = head_start(strokes, seen.stock[ends.position])[:, 0]

        as_tensor = partial(torch.as_tensor, device=self.device)
        rows = as_tensor(self._rows(seen, ends))
        lead = as_tensor(start)
        cards = as_tensor(played)
        position = as_tensor(ends.position)
        first_moves = as_tensor(ends.first_moves())

        outlook, preference, free = self.network(rows).unbind(1)
        outlook = outlook + lead
        scores = self.log_sharpness.exp() * outlook + preference
        blank = scores.new_zeros(len(seen.waste))
        tops = blank.scatter_reduce(0, position, scores.detach(), "amax", include_self=False)
        odds = (scores - tops[position]).clamp(min=-40).exp()
        blank_actions = scores.new_zeros(len(blank), ACTIONS)
        by_action = blank_actions.index_add(0, position, odds[:, None] * first_moves)

        values = self.value_net(torch.stack([outlook.sigmoid(), free, cards / 10], 1)).flatten()
        _, slope, per_card = _FIRST_CRITICS[self.reward]
        if slope:
            scale = FULL.cards / self.variant.shape.cards  # as `golf train` scales these rewards
            left = as_tensor(strokes)
            values = values + scale * slope * outlook + scale * per_card * (cards + left.to(cards))

        weights = odds.detach()
        weighted_sum = blank.index_add(0, position, weights * values)
        mean = weighted_sum / blank.index_add(0, position, weights)
        unit = reward_scale(self.reward, self.variant)
        if not self._is_scaled and unit != 1:
            # The value is in the env's own units, but its squared error has the gradient that the
            # scaled value would have.
            mean = mean.detach() / unit + (mean - mean.detach()) * unit
        return (by_action + _MIN_CHANCE).log(), mean[:, None]

    def weights(self) -> Tensors:
        sharpness = self.log_sharpness.exp().detach().cpu().numpy()[None]
        return self.network.weights() | {"sharpness": sharpness}

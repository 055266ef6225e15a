"""What Golf's policies for MaskablePPO share.

They read the env's own observation, and score its actions.
"""

import copy
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule

from golf_agents.learning.learner import module_tensors
from golf_agents.storage.tensor_files import Tensors
from golf_env.cards import COLUMNS, DEPTH, SIZES, Size
from golf_env.errors import InputError
from golf_env.observations import Observations
from golf_env.variant import Variant

NEVER = -50.0  # a logit too low to be chosen, and high enough to keep slow subnormal floats away
# This is saved with the weights of a policy that has met a larger size than its first.
_GROWN = "largest_size"
_IGNORED = (
    "net_arch",
    "activation_fn",
    "ortho_init",
    "features_extractor_class",
    "features_extractor_kwargs",
)


class Choice:
    """A categorical distribution over masked logits, without sb3-contrib's slow checks."""

    def __init__(self, logits: torch.Tensor) -> None:
        # Actions go first, because torch reduces a short last dimension slowly.
        self.log_probs = logits.T.contiguous().log_softmax(0)

    def log_prob(self, actions: torch.Tensor) -> torch.Tensor:
        return self.log_probs.gather(0, actions.view(1, -1)).flatten()

    def entropy(self) -> torch.Tensor:
        return -(self.log_probs.exp() * self.log_probs).sum(0)

    def sample(self) -> torch.Tensor:
        below = self.log_probs.exp().cpu().cumsum(0)  # On CUDA, this sum is not deterministic.
        threshold = (1 - torch.rand_like(below[-1])) * below[-1]
        return (below < threshold).sum(0).to(self.log_probs.device)

    def mode(self) -> torch.Tensor:
        return self.log_probs.argmax(0)


class GolfPolicy(MaskableMultiInputActorCriticPolicy):
    """Saved `model.zip` files name each subclass and its module, so neither can move."""

    _for_features = Variant(size=next(iter(SIZES)))

    def __init__(
        self,
        observation_space: Any,
        action_space: Any,
        *arguments: Any,
        rules: str | None = None,
        forced_play: bool | None = None,
        size: str | None = None,
        width: int = 64,
        **keywords: Any,
    ) -> None:
        label = getattr(action_space, "golf_label", {})
        game = {"rules": rules, "forced_play": forced_play, "size": size}
        given = {name: value for name, value in game.items() if value is not None}
        self._play(Variant(**label.get("variant", {}) | given))
        self.width = width

        ignored = [name for name in _IGNORED if keywords.get(name) is not None]
        if ignored and "version" in label:  # An older zip may have them, and must still open.
            raise InputError(
                f"{type(self).__name__} takes no {ignored[0]}; the keyword width sets its size"
            )
        super().__init__(observation_space, action_space, *arguments, **keywords)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        given = super()._get_constructor_parameters()
        used = {name: value for name, value in given.items() if name not in _IGNORED}
        return used | self.variant.as_keywords() | {"width": self.width}

    def under(self, variant: Variant) -> "GolfPolicy":
        """Return a policy for another game, which shares these weights."""
        other = copy.copy(self)
        other._play(variant)
        return other

    def _play(self, variant: Variant) -> None:
        """Take up a game. The features stay those of the largest size that the policy has met."""
        self.variant = variant
        self.rules = variant.rules
        self.forced_play = variant.forced_play
        self._for_features = variant.at_least(self._for_features.size)

    def _grow_to_hold(self, seen: Observations) -> None:
        """Move up to the smallest size that holds these positions, if the policy's is smaller.

        `set_env` tells a policy nothing, but each size has more cards than the size before it.
        """
        cards = np.count_nonzero(seen.tableau, axis=(1, 2)).max(initial=0)
        rank = max(seen.tableau.max(initial=0), seen.waste.max(initial=0))
        size = next(
            name for name, each in SIZES.items() if cards <= each.cards and rank <= each.ranks
        )
        if self.variant.at_least(size) != self.variant:
            self._play(self.variant.at_least(size))
            self.register_buffer(_GROWN, torch.tensor(list(SIZES).index(size), device=self.device))

    def _load_from_state_dict(self, state_dict: Any, *arguments: Any, **keywords: Any) -> None:
        size = state_dict.get(_GROWN)
        if size is not None:
            self._play(self.variant.at_least(list(SIZES)[int(size)]))
            self.register_buffer(_GROWN, size.clone())
        super()._load_from_state_dict(state_dict, *arguments, **keywords)

    def _build(self, lr_schedule: Schedule) -> None:
        self._make_layers()
        rate: dict[str, Any] = {"lr": lr_schedule(1)}
        self.optimizer = self.optimizer_class(self.parameters(), **rate, **self.optimizer_kwargs)

    def _make_layers(self) -> None:
        raise NotImplementedError

    def _score(self, seen: Observations) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the logits (n, 8) and the values (n, 1)."""
        raise NotImplementedError

    def weights(self) -> Tensors:
        """What `players.ppo` needs in order to play without torch."""
        return module_tensors(self)

    @torch.compiler.disable  # torch cannot trace the compiled code that finds the features
    def _judge(self, obs: Any, masks: Any = None) -> tuple[Choice, torch.Tensor]:
        parts = {
            key: tensor.to("cpu", torch.int8).contiguous().numpy() for key, tensor in obs.items()
        }
        waste = parts["waste"].reshape(-1)
        stock = parts["stock"].reshape(-1)
        tableau = parts["tableau"].reshape(-1, COLUMNS, DEPTH)
        seen = Observations(tableau, waste, stock, parts.get("unseen", np.empty(0)))
        self._grow_to_hold(seen)
        if "unseen" not in parts:
            seen = seen._replace(unseen=self._uncounted(seen, self.variant.shape))

        logits, values = self._score(seen)
        if masks is not None:
            is_legal = torch.as_tensor(masks, device=self.device).bool().view_as(logits)
            logits = logits.where(is_legal, NEVER)
        return Choice(logits), values

    @staticmethod
    def _uncounted(seen: Observations, size: Size) -> np.ndarray:
        """What stands in for `unseen` when the env has none."""
        raise NotImplementedError

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        distribution, values = self._judge(obs, action_masks)
        actions = distribution.mode() if deterministic else distribution.sample()
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Any, actions: torch.Tensor, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor | None]:
        distribution, values = self._judge(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        distribution = self.action_dist.proba_distribution(self._judge(obs)[0].log_probs.T)
        distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> torch.Tensor:
        return self._judge(obs)[1]

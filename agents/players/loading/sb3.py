"""A Stable-Baselines3 model, live or from its zip, as an agent that plays as its `predict` does."""

import copy
import inspect
import io
import pickle
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
import torch
from sb3_contrib.ars.policies import ARSPolicy
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecNormalize

from golf_agents.agent import BatchAgent
from golf_agents.players.loading.sb3_inputs import OWN_ACT, Inputs
from golf_agents.players.loading.sb3_record import check_record
from golf_agents.players.loading.sb3_training import Training, is_golfs, read_training
from golf_agents.players.loading.sb3_wrappers import without_early_draws
from golf_agents.players.loading.zips import Zip
from golf_env.cards import ACTIONS, SIZES
from golf_env.errors import InputError, check_array
from golf_env.masks import checked_mask
from golf_env.observations import Observations
from golf_env.variant import Variant

_UNUSED_IN_PLAY = ("env", "replay_buffer", "rollout_buffer", "_vec_normalize_env", "_logger")


class SB3Agent(BatchAgent):
    """Plays the deterministic action.

    A model that trained with no mask gets no mask here, and so may make illegal moves.
    """

    repeats_itself = _is_deterministic = True

    def __init__(
        self, model: Any, inputs: Inputs, statistics: VecNormalize | None, training: Training
    ) -> None:
        self._model = model
        self._inputs = inputs
        self._statistics = statistics
        settings = {**training.origin.settings, "count_cards": inputs.needs_unseen}
        self.golf_origin = replace(training.origin, settings=settings)
        self.games_of_its_envs = training.games_of_its_envs
        self._draws_last = training.draws_last
        if statistics:
            # An unpickled `VecNormalize` lacks these, and cannot be pickled again without them.
            vars(statistics).update(class_attributes={}, returns=None)
        self._policy = getattr(model, "policy", model)
        self.takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self.needs_unseen = inputs.needs_unseen
        self.is_blind = not inputs.needs_unseen
        self.variant = self._policy.variant if is_golfs(self._policy) else Variant()

    def under(self, variant: Variant) -> "SB3Agent":
        """Only Golf's own policies know which game they play."""
        other = copy.copy(self)
        other.variant = variant
        if is_golfs(self._policy):
            other._policy = other._model = self._policy.under(variant)
        return other

    def also_trained_on(self, variant: Variant) -> None:
        """Note a size that the model's label lacks. The label's rules are left as they are."""
        origin = self.golf_origin
        if origin.variants and variant.size not in {each.size for each in origin.variants}:
            self.golf_origin = replace(origin, variants=origin.variants | {variant})

    def sampling(self) -> "SB3Agent":
        other = copy.copy(self)
        other._is_deterministic = other.repeats_itself = False
        return other

    def _predict(self, observations: Observations, mask: np.ndarray, **more: Any) -> Any:
        seen = self._inputs(observations.as_dict(), mask)
        # `predict` changes the mode of every module, so the modes are put back afterwards.
        modes = {module: module.training for module in self._policy.modules()}
        if self._draws_last:
            mask = without_early_draws(mask)
        if self._statistics:
            seen = self._statistics.normalize_obs(seen)
        masks = {"action_masks": mask} if self.takes_masks else {}
        try:
            return self._model.predict(seen, deterministic=self._is_deterministic, **masks, **more)
        finally:
            for module, training in modes.items():
                module.training = training

    def choose(self, observations: Observations, mask: np.ndarray) -> np.ndarray:
        return self._predict(observations, mask)[0]


class RecurrentAgent(SB3Agent):
    """Carries the LSTM's state from each move of a game to the next."""

    repeats_itself = False
    _rows: Mapping[int, int] = {}  # where `_state` has each game
    _state: tuple[np.ndarray, ...] = ()

    def act(self, obs: Mapping[str, Any], mask: Any, games: Any = None) -> Any:
        ids = None if games is None else check_array("games", games)
        if ids is None or ids.shape != checked_mask(mask).shape[:-1]:
            raise InputError(
                "a recurrent model needs act(obs, mask, games), with an id for each row's game"
            )
        self._games = ids.ravel().tolist()
        return super().act(obs, mask)

    def choose(self, observations: Observations, mask: np.ndarray) -> np.ndarray:
        rows = np.array([self._rows.get(game, -1) for game in self._games])
        state = tuple(part[:, rows] for part in self._state) or None  # SB3 clears a new game's row
        actions, self._state = self._predict(
            observations, mask, state=state, episode_start=rows < 0
        )
        self._rows = {game: row for row, game in enumerate(self._games)}
        return actions


def _agent(
    model: Any, name: str, facts: Mapping[str, Any], statistics: VecNormalize | None
) -> SB3Agent:
    policy = getattr(model, "policy", model)
    inputs = Inputs(policy.observation_space, name)
    if policy.action_space != gymnasium.spaces.Discrete(ACTIONS):
        raise InputError(
            f"{name} was not trained on Golf-v0's eight actions, but on {policy.action_space}"
        )

    seen = facts.get("_last_original_obs" if statistics else "_last_obs")
    sizes = list(SIZES) if seen is None else inputs.sizes_that_give(seen)
    if not sizes:
        raise InputError(
            f"{name} was trained on observations that a wrapper had changed, "
            "so it would be misjudged. "
            "If that was VecNormalize, save its statistics beside the zip as vecnormalize.pkl. "
            f"Otherwise {OWN_ACT}"
        )

    kind = RecurrentAgent if hasattr(policy, "lstm_hidden_state_shape") else SB3Agent
    training = read_training(policy, name, facts, statistics)
    agent = kind(model, inputs, statistics, training)
    variants = agent.golf_origin.variants
    if not any(variant.size in sizes for variant in variants):  # It has gone on to a larger size.
        forced_play = all(variant.forced_play for variant in variants)
        agent.also_trained_on(Variant(size=sizes[0], forced_play=forced_play))
    if seen is None:
        sizes = [variant.size for variant in variants | training.games_of_its_envs]
    if not training.are_wrappers_known:
        check_record(agent, name, facts, sizes)
    return agent


def from_model(model: Any) -> SB3Agent:
    """Return an agent without the model's envs and buffers, so that it can travel to a worker."""
    name = f"the {type(model).__name__} model"
    light = copy.copy(model)
    for attribute in _UNUSED_IN_PLAY:
        if attribute in vars(model):
            vars(light)[attribute] = None
    if hasattr(getattr(model, "policy", None), "_orig_mod"):
        light.policy = model.policy._orig_mod
    if getattr(light, "policy", light).device.type != "cpu":
        light = _on_cpu(light, name)

    statistics = getattr(model, "_vec_normalize_env", None)
    normalizes = statistics is not None and statistics.norm_obs
    own_statistics = pickle.loads(pickle.dumps(statistics)) if normalizes else None
    return _agent(light, name, vars(model), own_statistics)


def _on_cpu(model: Any, name: str) -> Any:
    """Return a copy of the model on the CPU.

    The copy plays the games that the model's zip plays, and no worker needs the device for it.
    """
    content = io.BytesIO()
    try:
        torch.save(model, content, cloudpickle)
    except Exception as error:  # pickling can raise anything
        raise InputError(
            f"{name} cannot be copied to the CPU ({error}); give it an act(obs, mask)"
        ) from None
    return torch.load(io.BytesIO(content.getvalue()), "cpu", weights_only=False)


def from_zip(path: Path) -> tuple[SB3Agent, Zip]:
    read = Zip(path)
    try:
        facts, weights = read.read_model()
        spaces = (facts["observation_space"], facts["action_space"])
        kind = facts["policy_class"]
        schedule = [] if issubclass(kind, ARSPolicy) else [ConstantSchedule(0)]
        # Without the fork, new layers would draw from the caller's generator.
        with torch.device("cpu"), torch.random.fork_rng([]):
            policy = kind(*spaces, *schedule, **facts["policy_kwargs"])
        uncompiled = {key.removeprefix("_orig_mod."): part for key, part in weights.items()}
        policy.load_state_dict(uncompiled)
    except InputError:
        raise
    except Exception as error:  # unpickling can raise anything
        raise InputError(
            f"{path} is not a Stable-Baselines3 model that can be loaded: {error!r}"
        ) from None

    last = facts.get("_last_obs")
    if last is None:
        is_plain = facts.get("_last_original_obs") is None
    else:
        is_plain = Inputs(spaces[0], str(path)).could_give(last)
    statistics = None if is_plain else read.read_statistics(facts)
    if not is_plain and not statistics and last is None:
        raise InputError(
            f"{path} trained under VecNormalize; load it with that as its env, and judge the model"
        )
    return _agent(policy, str(path), facts, statistics), read

"""What the wrappers of a live Stable-Baselines3 model's envs do to its games."""

import copy
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from sb3_contrib.common.wrappers import ActionMasker

from golf_agents.players.loading.sb3_inputs import OWN_ACT
from golf_env.cards import DRAW
from golf_env.errors import InputError

_KNOWN_WRAPPERS = (gymnasium.wrappers.FlattenObservation, gymnasium.wrappers.FilterObservation)
_TRIAL_GAMES = 8
_PLAIN_LIBRARIES = ("gymnasium.", "stable_baselines3.", "sb3_contrib.", "golf_env.", "golf_agents.")


def without_early_draws(mask: np.ndarray) -> np.ndarray:
    narrower = mask.copy()
    narrower[:, DRAW] &= ~mask[:, :DRAW].any(axis=1)
    return narrower


def _wrappers(envs: Any) -> Iterator[Any]:
    """Yield the batch's wrappers, and then its first env's if that env is in this process.

    The outermost wrapper comes first.
    """
    while hasattr(envs, "venv"):
        yield envs
        envs = envs.venv
    env = getattr(envs, "envs", [None])[0]
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def has_only_plain_wrappers(envs: Any) -> bool:
    """Whether all the wrappers can be seen, and are the libraries' own or change only rewards."""
    if hasattr(envs.unwrapped, "remotes"):
        return False
    others = (each for each in _wrappers(envs) if not isinstance(each, gymnasium.RewardWrapper))
    return all(type(each).__module__.startswith(_PLAIN_LIBRARIES) for each in others)


def refuse_unknown_wrappers(envs: Any, name: str) -> None:
    changing = gymnasium.ObservationWrapper | gymnasium.ActionWrapper
    unknown = (each for each in _wrappers(envs) if not isinstance(each, _KNOWN_WRAPPERS))
    found = [type(each).__name__ for each in unknown if isinstance(each, changing)]
    if found or any(envs.env_is_wrapped(gymnasium.ActionWrapper)):
        which = found[0] if found else "an ActionWrapper"
        raise InputError(f"{name} trains under {which}; {OWN_ACT}")


def tried_mask(envs: Any, name: str) -> bool | None:
    """Play a copy of the env, and return whether a wrapper's mask forbids early draws.

    Return None if that cannot be known.
    """
    wrappers = (each for each in _wrappers(envs) if isinstance(each, gymnasium.Wrapper))
    masker = next((each for each in wrappers if hasattr(each, "action_masks")), None)
    if masker is None:
        return None if any(envs.env_is_wrapped(ActionMasker)) else False
    try:
        own, legal = _masks_in_trial_games(copy.deepcopy(masker))
    except Exception:  # the wrappers may be anyone's
        return None
    # The mask allows illegal moves if, for example, it looks at the first env and not at the copy.
    if (own > legal).any():
        return None
    if (own == legal).all() or (own == without_early_draws(legal)).all():
        return bool((own != legal).any())
    raise InputError(f"{name} trains under a mask of its own; {OWN_ACT}")


def _masks_in_trial_games(env: Any) -> tuple[np.ndarray, np.ndarray]:
    own: list[np.ndarray] = []
    legal: list[np.ndarray] = []
    rng = np.random.default_rng(0)
    for seed in range(_TRIAL_GAMES):
        env.reset(seed=seed)
        is_over = False
        while not is_over:
            own.append(np.array(env.action_masks(), bool))
            legal.append(env.unwrapped.action_masks())
            action = rng.choice(np.flatnonzero(legal[-1]))
            terminated, truncated = env.step(action)[2:4]
            is_over = terminated or truncated
    return np.array(own), np.array(legal)

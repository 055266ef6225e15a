"""What a Stable-Baselines3 model was trained on.

A live model tells this by its envs. Any other model tells it by the label that its envs left.
"""

import copy
import pickle
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from sb3_contrib.common.wrappers import ActionMasker

from golf_agents.players.origin import Origin, sha256, weights_mark
from golf_agents.storage.starts import start_names
from golf_agents.storage.tensor_files import checksum_of_tensors
from golf_env.cards import DRAW
from golf_env.errors import InputError
from golf_env.variant import Variant

_KNOWN_WRAPPERS = (gymnasium.wrappers.FlattenObservation, gymnasium.wrappers.FilterObservation)
_TRIAL_GAMES = 8
_PLAIN_LIBRARIES = ("gymnasium.", "stable_baselines3.", "sb3_contrib.", "golf_env.", "golf_agents.")


class Training(NamedTuple):
    origin: Origin
    draws_last: bool  # whether its own mask forbade drawing while a card played
    unchecked_label: dict[str, Any] | None  # its env's label, unless all the wrappers are known


def is_golfs(policy: Any) -> bool:
    """Whether it is a `GolfPolicy`, which lies in a higher layer."""
    return isinstance(getattr(policy, "variant", None), Variant)


def env_labels(envs: Any) -> list[dict[str, Any]]:
    if envs is None or not envs.has_attr("golf_label"):
        return []
    return list({id(label): label for label in envs.get_attr("golf_label")}.values())


def without_early_draws(mask: np.ndarray) -> np.ndarray:
    narrower = mask.copy()
    narrower[:, DRAW] &= ~mask[:, :DRAW].any(axis=1)
    return narrower


def read_training(policy: Any, name: str, facts: Mapping[str, Any], statistics: Any) -> Training:
    """`facts` are the model's attributes, live or as its zip holds them."""
    tensors = {key: tensor.cpu().numpy() for key, tensor in policy.state_dict().items()}
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise InputError("the model's weights are not all finite numbers: its training diverged")

    saved = getattr(policy.action_space, "golf_label", {})
    envs = facts.get("env")
    # `set_env` clears the last observation. So a model that has no last observation has not trained
    # on the env that it has now.
    is_unused = facts.get("num_timesteps") and facts.get("_last_obs") is None
    labels = [] if is_unused else env_labels(envs)

    draws_last = saved.get("draws_last")  # release 0.5.0 wrote this into some zips
    is_known = False
    if envs is not None:
        _refuse_unknown_wrappers(envs, name)
        uses_masks = hasattr(facts.get("rollout_buffer"), "action_masks")
        draws_last = _tried_mask(envs, name) if uses_masks else False
        is_known = draws_last is not None and _has_only_plain_wrappers(envs)
        is_known &= not (is_unused or hasattr(envs.unwrapped, "remotes"))

    live_variants = frozenset(Variant(**label["variant"]) for label in labels)
    starts = [each.get("starts", ()) for each in (saved, *labels)]
    scaling = pickle.dumps(statistics.obs_rms) if statistics else b""
    origin = Origin(
        variants=live_variants | _saved_variants(policy, saved, facts),
        starts=start_names(facts.get("golf_starts", ())).union(*starts),
        seed=facts.get("seed"),
        checksum=sha256(checksum_of_tensors(tensors).encode(), scaling),
        weights=weights_mark(policy.weights() if is_golfs(policy) else tensors),
        **_terms(policy, facts),
    )
    unchecked_label = None if is_known else next(iter(labels), saved)
    return Training(origin, bool(draws_last), unchecked_label)


def _saved_variants(
    policy: Any, label: dict[str, Any], facts: Mapping[str, Any]
) -> frozenset[Variant]:
    """Return the games that a saved model says it trained on.

    A zip from before the label has its rules if `golf train` made it. It seldom has `forced_play`.
    """
    if "variant" in label:
        return frozenset([Variant(**label["variant"])])
    keywords = facts.get("policy_kwargs", {}) if is_golfs(policy) else {}
    if rules := facts.get("golf_rules") or keywords.get("rules"):
        forced = keywords.get("forced_play")
        return frozenset(Variant(rules, each) for each in (False, True) if forced in (None, each))
    return frozenset()


def _terms(policy: Any, facts: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of an `Origin` that say how far the model got, and with what.

    The zips of `golf train` carry their run's terms, and the callback keeps a count of the steps.
    """
    steps = facts.get("num_timesteps", 0)
    planned = facts.get("_total_timesteps", 0)
    count = facts.get("golf_count", {})
    is_counted = count.get("is_whole") and count["updates"] == facts.get("_n_updates")
    terms: dict[str, Any] = {
        "share_done": steps / planned if planned else 1,
        "track": "rules" if is_golfs(policy) else count.get("track"),
        "env_steps": count["steps"] if is_counted else None,
    }

    run = dict(facts.get("golf_run", {}))
    run_steps = run.pop("steps", None)
    if run_steps == steps:
        terms |= run
    return terms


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


def _has_only_plain_wrappers(envs: Any) -> bool:
    return all(type(each).__module__.startswith(_PLAIN_LIBRARIES) for each in _wrappers(envs))


def _refuse_unknown_wrappers(envs: Any, name: str) -> None:
    changing = gymnasium.ObservationWrapper | gymnasium.ActionWrapper
    unknown = (each for each in _wrappers(envs) if not isinstance(each, _KNOWN_WRAPPERS))
    found = [type(each).__name__ for each in unknown if isinstance(each, changing)]
    if found or any(envs.env_is_wrapped(gymnasium.ActionWrapper)):
        which = found[0] if found else "an ActionWrapper"
        raise InputError(
            f"{name} trains under {which}; give it an act(obs, mask) that does the same"
        )


def _tried_mask(envs: Any, name: str) -> bool | None:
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
    raise InputError(
        f"{name} trains under a mask of its own; give it an act(obs, mask) that makes that mask"
    )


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

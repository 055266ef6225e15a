"""What a Stable-Baselines3 model was trained on.

A live model tells this by its envs. Any other model tells it by the label that its envs left.
"""

import pickle
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from golf_agents.players.loading.sb3_wrappers import (
    has_only_plain_wrappers,
    refuse_unknown_wrappers,
    tried_mask,
)
from golf_agents.players.origin import Origin, sha256, weights_mark
from golf_agents.storage.starts import start_names
from golf_agents.storage.tensor_files import checksum_of_tensors
from golf_env.errors import InputError
from golf_env.variant import Variant

# A model's attributes that the seeds of one learner share. `golf train` has the same names.
SETTINGS = (
    *("learning_rate", "gamma", "batch_size", "n_steps", "n_epochs", "gae_lambda"),
    *("ent_coef", "vf_coef", "max_grad_norm", "buffer_size", "exploration_fraction"),
)


class Training(NamedTuple):
    origin: Origin
    draws_last: bool  # whether its own mask forbade drawing while a card played
    are_wrappers_known: bool
    games_of_its_envs: frozenset[Variant]  # which it may not have trained on yet


class _Label(NamedTuple):
    """What a model's first env left on it."""

    variants: frozenset[Variant]
    starts: frozenset[str]
    reward: str | None
    illegal: str
    draws_last: bool


def is_golfs(policy: Any) -> bool:
    """Whether it is a `GolfPolicy`, which lies in a higher layer."""
    return isinstance(getattr(policy, "variant", None), Variant)


def env_labels(envs: Any) -> list[dict[str, Any]]:
    if envs is None or not envs.has_attr("golf_label"):
        return []
    return list({id(label): label for label in envs.get_attr("golf_label")}.values())


def read_training(policy: Any, name: str, facts: Mapping[str, Any], statistics: Any) -> Training:
    """`facts` are the model's attributes, live or as its zip holds them."""
    tensors = {key: tensor.cpu().numpy() for key, tensor in policy.state_dict().items()}
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise InputError("the model's weights are not all finite numbers: its training diverged")

    saved = _saved_label(policy, facts)
    envs = facts.get("env")
    labels = env_labels(envs)
    games_of_its_envs = frozenset(Variant(**label["variant"]) for label in labels)
    # `set_env` clears the last observation. So a model that has no last observation has not trained
    # on the env that it has now.
    is_unused = bool(facts.get("num_timesteps")) and facts.get("_last_obs") is None
    variants = saved.variants
    starts = saved.starts
    illegal = saved.illegal
    if labels and not is_unused:
        illegal = labels[0]["illegal"]
        variants |= games_of_its_envs
        starts = starts.union(*(label["starts"] for label in labels))

    draws_last: bool | None = saved.draws_last
    are_wrappers_known = False
    if envs is not None:
        refuse_unknown_wrappers(envs, name)
        uses_masks = hasattr(facts.get("rollout_buffer"), "action_masks")
        draws_last = tried_mask(envs, name) if uses_masks else False
        is_mask_known = draws_last is not None
        are_wrappers_known = is_mask_known and not is_unused and has_only_plain_wrappers(envs)

    scaling = pickle.dumps(statistics.obs_rms) if statistics else b""
    origin = Origin(
        variants=variants,
        starts=starts,
        seed=facts.get("seed"),
        checksum=sha256(checksum_of_tensors(tensors).encode(), scaling),
        weights=weights_mark(policy.weights() if is_golfs(policy) else tensors),
        settings=_settings(policy, facts, saved) | {"illegal": illegal},
        illegal=illegal,
        **_terms(policy, facts),
    )
    return Training(origin, bool(draws_last), are_wrappers_known, games_of_its_envs)


def _saved_label(policy: Any, facts: Mapping[str, Any]) -> _Label:
    """Read the label, or what an older release saved in its place.

    A zip from before the label has `golf_rules` and `golf_starts` if `golf train` made it, and
    seldom says whether play was forced. Only release 0.5.0 wrote `draws_last`.
    """
    label = getattr(policy.action_space, "golf_label", {})
    keywords = facts.get("policy_kwargs", {}) if is_golfs(policy) else {}
    rules = facts.get("golf_rules") or keywords.get("rules")
    variants = []
    if "variant" in label:
        variants = [Variant(**label["variant"])]
    elif rules:
        forced = keywords.get("forced_play")
        variants = [Variant(rules, each) for each in (False, True) if forced in (None, each)]
    starts = start_names(facts.get("golf_starts", ())).union(label.get("starts", ()))
    return _Label(
        frozenset(variants),
        starts,
        reward=label.get("reward"),
        illegal=label.get("illegal", "penalize"),
        draws_last=bool(label.get("draws_last")),
    )


def _settings(policy: Any, facts: Mapping[str, Any], label: _Label) -> dict[str, Any]:
    """A schedule is left out, since a zip's schedules are never opened."""
    numbers = {name: facts[name] for name in SETTINGS if isinstance(facts.get(name), int | float)}
    settings: dict[str, Any] = numbers | {"policy_class": type(policy).__name__}
    settings["policy_size"] = sum(part.numel() for part in policy.parameters())
    if label.reward:
        settings["reward"] = label.reward.removeprefix("scaled ")
    return settings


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

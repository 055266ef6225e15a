"""Find the `VecNormalize` statistics that go with a zip, and check that they are its own."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

# RL Zoo uses the first name, and the Hugging Face packager uses the second.
_NAMES = ("vecnormalize.pkl", "vec_normalize.pkl")
_CHECKPOINT = re.compile(r"(.*)_(\d+_steps)")
_BEST = "best_model"  # `EvalCallback` saves it, and saves no statistics with it


def _of_checkpoint(archive: Path) -> Path | None:
    """Where `CheckpointCallback` saves a checkpoint's statistics."""
    name = _CHECKPOINT.fullmatch(archive.stem)
    return archive.with_name(f"{name[1]}_vecnormalize_{name[2]}.pkl") if name else None


def statistics_file(archive: Path) -> Path | None:
    """Look where `CheckpointCallback` and RL Zoo save the statistics, and beside the zip."""
    places = [_of_checkpoint(archive)]
    for folder in (archive.with_suffix(""), archive.parent):
        places += [folder / name for name in _NAMES]
    if _of_checkpoint(archive) or archive.stem == _BEST:
        places += sorted(archive.parent.glob("*/vecnormalize.pkl"))
    return next((place for place in places if place and place.is_file()), None)


def are_its_own(statistics: Any, file: Path, facts: Mapping[str, Any], archive: Path) -> bool:
    """Whether the statistics are from the training of the model whose attributes are `facts`."""
    last = vars(statistics).get("old_obs")
    if last is not None and _alike(statistics.normalize_obs(last), facts.get("_last_obs")):
        return True
    # Inside a callback, the statistics have already seen the observation after the model's last.
    if file == _of_checkpoint(archive):
        return True

    # RL Zoo keeps one file for a whole run, in a folder of the run, and plays every zip with it.
    own_env = _env_id(facts["action_space"])
    is_same_env = own_env == _env_id(statistics.action_space)
    if file.parent != archive.parent:
        return is_same_env or file.with_name("config.yml").is_file()

    # The env has gone on since the model was saved, as it does when the model is evaluated on it.
    steps = facts["num_timesteps"]
    most = np.inf if archive.stem == _BEST else 2 * steps
    return bool(own_env) and is_same_env and steps <= _observations_seen(statistics) < most


def _env_id(action_space: Any) -> str | None:
    return getattr(action_space, "golf_label", {}).get("id")


def _observations_seen(statistics: Any) -> float:
    moments = statistics.obs_rms
    return next(iter(moments.values())).count if isinstance(moments, dict) else moments.count


def _alike(one: Any, other: Any) -> bool:
    if isinstance(one, dict):
        return isinstance(other, dict) and all(_alike(one[key], other.get(key)) for key in one)
    return np.shape(one) == np.shape(other) and np.allclose(one, other, atol=1e-4)

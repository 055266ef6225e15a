"""Read a Stable-Baselines3 zip and its statistics, without running any code that they hold or name."""

import base64
import io
import json
import os
import pickle
import re
import zipfile
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from golf_env.errors import InputError

# A zip's other pickles, such as schedules and buffers, are never opened.
_USED = re.compile(
    r"(observation|action)_space|policy_(class|kwargs)|_last(_original)?_obs|seed|_n_updates"
    r"|ep_success_buffer|\w*timesteps|golf_\w+"
)
_DATA = re.compile(
    r"builtins (frozen)?set|collections (OrderedDict|deque)|numpy (dtype|ndarray)"
    r"|numpy\._?core\.(multiarray (_reconstruct|scalar)|numeric _frombuffer)"
    r"|numpy\.random\.(_pickle __(bit_)?generator_ctor|_pcg64 PCG64)"
    r"|numpy\.random\.bit_generator (SeedSequence|__pyx_unpickle_SeedSequence)"
    r"|stable_baselines3\.common\.(running_mean_std RunningMeanStd|vec_env\.vec_normalize VecNormalize)"
)
_LIBRARIES = re.compile(
    r"(gymnasium\.spaces|torch\.nn\.modules|torch\.optim|stable_baselines3|sb3_contrib)(\.[a-z]\w*)+ \w+"
    r"|golf_agents\.learning\.(columns|ends)_policy \w+"
)
_KINDS = (gymnasium.Space, BaseModel, BaseFeaturesExtractor, torch.optim.Optimizer)
_ACTIVATIONS = "torch.nn.modules.activation"
_STATISTICS_NAMES = (
    "vecnormalize.pkl",
    "vec_normalize.pkl",
)  # RL Zoo's, and the Hugging Face packager's


class _Unpickler(pickle.Unpickler):
    """It admits plain data, and the libraries' own spaces, policies, activations and optimizers."""

    def __init__(self, content: bytes, path: Path, trusted: list[str]) -> None:
        super().__init__(io.BytesIO(content))
        self._path, self._trusted = path, trusted

    def find_class(self, module: str, name: str) -> Any:
        if _DATA.fullmatch(f"{module} {name}"):
            return super().find_class(module, name)
        kind = (
            super().find_class(module, name) if _LIBRARIES.fullmatch(f"{module} {name}") else None
        )
        if isinstance(kind, type) and (issubclass(kind, _KINDS) or kind.__module__ == _ACTIVATIONS):
            return kind
        if os.environ.get("GOLF_TRUST_ZIPS") != "1":
            raise InputError(
                f"{self._path} would run code that no standard model needs, through {module}.{name}; "
                "if you trust the file, set GOLF_TRUST_ZIPS=1"
            )
        self._trusted.append(name)
        return super().find_class(module, name)


class Zip:
    """`content` has the bytes that were read, and `trusted` names any other code that they needed."""

    def __init__(self, path: Path) -> None:
        self.path, self.content, self.trusted = path, path.read_bytes(), list[str]()
        if not zipfile.is_zipfile(io.BytesIO(self.content)):
            raise InputError(f"{path} is damaged, or is not a zip file")

    def read_model(self) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
        """Return the model's attributes, and its policy's weights."""
        with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            stored, weights = (
                json.loads(archive.read("data")),
                io.BytesIO(archive.read("policy.pth")),
            )
        facts = {name: value for name, value in stored.items() if _USED.fullmatch(name)}
        for name, value in facts.items():
            if isinstance(value, dict) and ":serialized:" in value:
                pickled = base64.b64decode(value[":serialized:"])
                facts[name] = _Unpickler(pickled, self.path, self.trusted).load()
        return facts, torch.load(weights, "cpu", weights_only=True)

    def read_statistics(self, facts: dict[str, Any]) -> Any:
        """Return the `VecNormalize` that gave the model its last observation, or None if there is no file."""
        if not (file := self._statistics_file()):
            return None
        self.content += (content := file.read_bytes())
        try:
            statistics = _Unpickler(content, file, self.trusted).load()
            last = vars(statistics).get("old_obs")
            fits = last is not None and _alike(
                statistics.normalize_obs(last), facts.get("_last_obs")
            )
        except InputError:
            raise
        except Exception as error:  # unpickling can raise anything
            raise InputError(f"{file} cannot be loaded: {error!r}") from None
        if not fits:
            raise InputError(
                f"{file} is not the VecNormalize that {self.path} had when it was saved. Save the two "
                "together, or load the model with that VecNormalize as its env, and judge the loaded model"
            )
        return statistics

    def _statistics_file(self) -> Path | None:
        """Look where `CheckpointCallback` and RL Zoo save them, and beside the zip."""
        path, checkpoint = self.path, re.fullmatch(r"(.*)_(\d+_steps)", self.path.stem)
        places = (
            [path.with_name(f"{checkpoint[1]}_vecnormalize_{checkpoint[2]}.pkl")]
            if checkpoint
            else []
        )
        folders = (path.with_suffix(""), path.parent)
        places += [folder / name for folder in folders for name in _STATISTICS_NAMES]
        places += (
            sorted(path.parent.glob("*/vecnormalize.pkl")) if path.stem == "best_model" else []
        )
        return next((place for place in places if place.is_file()), None)


def _alike(one: Any, other: Any) -> bool:
    if isinstance(one, dict):
        return isinstance(other, dict) and all(_alike(one[key], other.get(key)) for key in one)
    return np.shape(one) == np.shape(other) and np.allclose(one, other, atol=1e-4)

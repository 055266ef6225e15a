"""Read a Stable-Baselines3 zip and its statistics, admitting only what a standard model needs."""

import base64
import contextlib
import io
import json
import os
import pickle
import pickletools
import re
import zipfile
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
import torch
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch.torch_version import TorchVersion

from golf_agents.players.loading.sb3_statistics import are_its_own, statistics_file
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
    r"|stable_baselines3\.common\."
    r"(running_mean_std RunningMeanStd|vec_env\.vec_normalize VecNormalize)"
)
_LIBRARIES = re.compile(
    r"(gymnasium\.spaces|torch\.nn\.modules|torch\.optim|stable_baselines3|sb3_contrib)"
    r"(\.[a-z]\w*)+ \w+"
    r"|golf_agents\.learning\.(columns|ends)_policy \w+"
)
_KINDS = (gymnasium.Space, BaseModel, BaseFeaturesExtractor, torch.optim.Optimizer)
_ACTIVATIONS = "torch.nn.modules.activation"
# The objects whose state a pickle may set.
_FILLED = (
    *(gymnasium.Space, RunningMeanStd, VecNormalize, np.ndarray, np.dtype),
    *(np.random.Generator, np.random.BitGenerator, np.random.SeedSequence),
)
_OPCODES: dict[int, Any] = pickle._Unpickler.dispatch
_SAFE_TORCH = "2.10"  # Before this release, `weights_only` had the flaw CVE-2026-24747.
_WAY_OUT = "if you trust the file, set GOLF_TRUST_ZIPS=1"


def _are_zips_trusted() -> bool:
    return os.environ.get("GOLF_TRUST_ZIPS") == "1"


class _Unpickler(pickle._Unpickler):
    """It admits plain data, and the libraries' own spaces, policies, activations and optimizers.

    It builds on the unpickler that is written in Python, since only that one lets us see which
    objects a pickle changes.
    """

    stack: list[Any]

    def __init__(self, content: bytes, path: Path, trusted: list[str] | None) -> None:
        """`trusted` gets the names of any other code that runs. With None, no such code runs."""
        list(pickletools.genops(content))  # This refuses a pickle that is cut short.
        super().__init__(io.BytesIO(content))
        self._path = path
        self._trusted = trusted

    def find_class(self, module: str, name: str) -> Any:
        wanted = f"{module} {name}"
        if _DATA.fullmatch(wanted):
            return super().find_class(module, name)
        kind = super().find_class(module, name) if _LIBRARIES.fullmatch(wanted) else None
        if isinstance(kind, type) and (issubclass(kind, _KINDS) or kind.__module__ == _ACTIVATIONS):
            return kind
        self._need_trust(name, f"run code that no standard model needs, through {module}.{name}")
        return super().find_class(module, name)

    def _set_state(self) -> None:
        """A class, a function and numpy's own dtypes are shared by the whole program."""
        target = self.stack[-2]
        is_shared_dtype = isinstance(target, np.dtype) and target is np.dtype(target.char)
        if is_shared_dtype or not isinstance(target, _FILLED):
            name = getattr(target, "__name__", type(target).__name__)
            self._need_trust(name, f"change {name}, which no standard model does")
        _OPCODES[pickle.BUILD[0]](self)

    dispatch: ClassVar[Any] = _OPCODES | {pickle.BUILD[0]: _set_state}

    def _need_trust(self, name: str, deed: str) -> None:
        if self._trusted is None or not _are_zips_trusted():
            raise InputError(f"{self._path} would {deed}; {_WAY_OUT}")
        self._trusted.append(name)


class Zip:
    """A model's zip.

    `content` has the bytes that were read, and `trusted` names any other code that they needed.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.content = path.read_bytes()
        self.trusted: list[str] = []
        if not zipfile.is_zipfile(io.BytesIO(self.content)):
            raise InputError(f"{path} is damaged, or is not a zip file")

    def read_model(self) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
        """Return the model's attributes, and its policy's weights."""
        if TorchVersion(torch.__version__) < _SAFE_TORCH and not _are_zips_trusted():
            raise InputError(
                f"torch {torch.__version__} cannot read the weights of {self.path} safely; "
                f"upgrade torch to {_SAFE_TORCH} or later or, {_WAY_OUT}"
            )
        with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            stored = json.loads(archive.read("data"))
            weights = io.BytesIO(archive.read("policy.pth"))
        facts = {name: value for name, value in stored.items() if not _is_pickled(value)}
        for name in stored.keys() - facts.keys():
            if _USED.fullmatch(name):
                facts[name] = _Unpickler(_pickle_in(stored[name]), self.path, self.trusted).load()
        # A `Monitor` may have kept anything here, and a model can be judged without it.
        with contextlib.suppress(InputError, KeyError, TypeError):
            episodes = _pickle_in(stored["ep_info_buffer"])
            facts["ep_info_buffer"] = _Unpickler(episodes, self.path, trusted=None).load()
        return facts, torch.load(weights, "cpu", weights_only=True)

    def read_statistics(self, facts: dict[str, Any]) -> Any:
        """Return the `VecNormalize` that the model trained under, or None if it has no file."""
        file = statistics_file(self.path)
        if not file:
            return None
        content = file.read_bytes()
        self.content += content

        try:
            statistics = _Unpickler(content, file, self.trusted).load()
            fits = are_its_own(statistics, file, facts, self.path)
        except InputError:
            raise
        except Exception as error:  # unpickling can raise anything
            raise InputError(f"{file} cannot be loaded: {error!r}") from None
        if not fits:
            raise InputError(
                f"{file} is not the VecNormalize that {self.path} had when it was saved. "
                "Save the two together, or load the model with that VecNormalize as its env, "
                "and judge the loaded model"
            )
        return statistics


def _is_pickled(value: Any) -> bool:
    return isinstance(value, dict) and ":serialized:" in value


def _pickle_in(value: dict[str, str]) -> bytes:
    return base64.b64decode(value[":serialized:"])

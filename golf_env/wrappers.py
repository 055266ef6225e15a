"""The flat form of an observation, and `MaskInObservation`, which adds the action mask to it."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space, iterate
from numpy.typing import DTypeLike

from golf_env.cards import ACTIONS
from golf_env.errors import InputError
from golf_env.functional.arrays import Array, checked_parts, one_hot
from golf_env.settings import observation_space
from golf_env.system.compiled import inlined

# How many rows are cleared at once. They are enough for the processor's fast way of clearing
# memory, and few enough to stay in its cache.
_BLOCK = 64


@inlined
def _fill_one_hot(values: np.ndarray, starts: np.ndarray, flat: np.ndarray) -> bool:
    """Fill `flat` with one-hot rows, one after another, and return whether all the values fit.

    Part `k` of a row begins at `starts[k]`.
    """
    size = starts[-1]
    for first in range(0, len(values), _BLOCK):
        block = flat[first * size : (first + _BLOCK) * size]
        for place in range(len(block)):
            block[place] = 0
        for game in range(len(block) // size):
            for part in range(values.shape[1]):
                value = values[np.uint64(first + game), part]
                if not 0 <= value < starts[part + 1] - starts[part]:
                    return False
                block[np.uint64(game * size + starts[part] + value)] = 1
    return True


class OneHot:
    """`gymnasium.spaces.flatten` for Golf's observation.

    It gives float32, and takes a batch of any shape.
    """

    def __init__(self, space: Any) -> None:
        self._keys = list(space)
        self._first_axes = len(space[self._keys[0]].shape)
        sizes = np.concatenate([part.nvec if part.shape else [part.n] for part in space.values()])
        self._starts = np.cumsum([0, *sizes]).astype(np.int64)
        self.size = int(sizes.sum())

    def __call__(self, observation: Mapping[str, Any]) -> np.ndarray:
        shape = np.shape(observation[self._keys[0]])
        batch = shape[: -self._first_axes] if self._first_axes else shape
        games = math.prod(batch)
        parts = [np.asarray(observation[key]).reshape(games, -1) for key in self._keys]
        values = np.concatenate(parts, axis=1, dtype=np.int64)
        flat = np.empty(games * self.size, np.float32)
        has_every_part = values.shape[1] == len(self._starts) - 1
        if not (has_every_part and _fill_one_hot(values, self._starts, flat)):
            raise InputError("the observation does not lie in its space, so it has no one-hot form")
        return flat.reshape(*batch, self.size)


@functools.cache
def _golfs_one_hot(count_cards: bool) -> OneHot:
    return OneHot(observation_space(count_cards))


def flatten(obs: Mapping[str, Any]) -> Array:
    """Return what `MaskInObservation` makes of one observation or a batch: one-hot float32 rows.

    They have 521 numbers, or 586 with `unseen`. An `act` uses this to see what its network saw
    in training:

        logits = network(torch.as_tensor(golf_env.flatten(obs)))

    Arrays of JAX or torch give an array of that library, also in compiled code. Their values go
    unchecked.
    """
    parts = checked_parts(obs)
    if not (isinstance(parts["tableau"], np.ndarray) and parts["tableau"].size):
        return one_hot(parts)
    return _golfs_one_hot("unseen" in obs)(parts | {"stock": parts["stock"][..., 0]})


def _suits_one_hot(space: spaces.Space[Any]) -> bool:
    return isinstance(space, spaces.Dict) and all(
        isinstance(part, spaces.Discrete | spaces.MultiDiscrete)
        and np.ndim(part.start) < 2
        and not part.start.any()
        for part in space.values()
    )


def _check_is_numpy(info: Mapping[str, Any]) -> None:
    if not isinstance(info, Mapping):
        raise InputError(
            f"MaskInObservation needs the batch's own info, not a {type(info).__name__}: "
            "put it inside the wrapper that converts it, "
            "as in DictInfoToList(MaskInObservation(envs))"
        )
    if "action_mask" not in info:
        return
    mask = info["action_mask"]
    if not isinstance(mask, np.ndarray):
        raise InputError(
            f"MaskInObservation needs NumPy arrays, not a {type(mask).__name__}: "
            "put it inside the wrapper that converts them, "
            "as in NumpyToTorch(MaskInObservation(env))"
        )


class _Encoder:
    def __init__(
        self, space: Any, observation_key: str, mask_key: str, mask_dtype: DTypeLike
    ) -> None:
        if not space.is_np_flattenable:
            raise InputError(
                f"MaskInObservation needs an observation that flattens to a Box, not {space}"
            )
        if observation_key == mask_key:
            raise InputError(f"observation_key and mask_key must differ, but both are {mask_key!r}")

        self._observation_key = observation_key
        self._mask_key = mask_key
        dtype: Any = np.dtype(mask_dtype)
        self._mask_dtype = dtype
        self._inner_space = space
        self._one_hot = OneHot(space) if _suits_one_hot(space) else None

        flat: Any = spaces.flatten_space(space)
        with np.errstate(over="ignore"):  # a bound past float32's range becomes infinite
            low, high = flat.low.astype(np.float32), flat.high.astype(np.float32)
        parts: dict[str, spaces.Space[Any]] = {
            observation_key: spaces.Box(low, high, dtype=np.float32),
            mask_key: spaces.Box(0, 1, (ACTIONS,), dtype),
        }
        self.space = spaces.Dict(parts)

    def __call__(
        self, observation: Any, mask: np.ndarray, batched: Any = None
    ) -> dict[str, np.ndarray]:
        """Encode one observation, or a batch of them from the space `batched`."""
        if self._one_hot:
            flat = self._one_hot(observation)
        elif batched is None:
            flat = np.array(spaces.flatten(self._inner_space, observation), np.float32)
        else:
            each = iterate(batched, observation)
            flat = np.array([spaces.flatten(self._inner_space, one) for one in each], np.float32)
        parts = {self._observation_key: flat, self._mask_key: mask.astype(self._mask_dtype)}
        return {key: parts[key] for key in self.space.spaces}


class MaskInObservation(
    gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs
):
    """Make the observation `{observation_key: flat float32 Box, mask_key: Box (8,) of mask_dtype}`.

    The Box is Gymnasium's flattening of the wrapped env's observation, which for Golf's own is
    one-hot. Given a `VectorEnv`, this returns a `VectorWrapper` that does the same for the batch.
    """

    def __new__(cls, env: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(env, VectorEnv):
            return _VectorMaskInObservation(env, *arguments, **keywords)
        return super().__new__(cls)

    def __init__(
        self,
        env: Any,
        observation_key: str = "observation",
        mask_key: str = "action_mask",
        mask_dtype: DTypeLike = np.int8,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self,
            observation_key=observation_key,
            mask_key=mask_key,
            mask_dtype=np.dtype(mask_dtype).name,
        )
        gymnasium.Wrapper.__init__(self, env)
        self._encode = _Encoder(env.observation_space, observation_key, mask_key, mask_dtype)
        self.observation_space = self._encode.space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Any]:
        observation, info = self.env.reset(seed=seed, options=options)
        _check_is_numpy(info)
        return self._encode(observation, info["action_mask"]), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Any]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._encode(observation, info["action_mask"]), reward, terminated, truncated, info


class _VectorMaskInObservation(VectorWrapper):
    def __init__(
        self,
        env: Any,
        observation_key: str = "observation",
        mask_key: str = "action_mask",
        mask_dtype: DTypeLike = np.int8,
    ) -> None:
        super().__init__(env)
        self._encode = _Encoder(env.single_observation_space, observation_key, mask_key, mask_dtype)
        self.single_observation_space = self._encode.space
        self.observation_space = batch_space(self._encode.space, env.num_envs)
        self.autoreset_mode = env.metadata["autoreset_mode"]
        self._masks = np.ones((env.num_envs, ACTIONS), np.int8)

    def _wrap(
        self, observation: dict[str, np.ndarray], info: dict[str, Any]
    ) -> dict[str, np.ndarray]:
        if "action_mask" in info:  # a partial reset reports only the games that it started
            is_whole = np.count_nonzero(info["_action_mask"]) == self.num_envs
            games = slice(None) if is_whole else info["_action_mask"]
            self._masks[games] = info["action_mask"][games]
        for index in np.flatnonzero(info.get("_final_obs", ())):
            final_mask = info["final_info"]["action_mask"][index]
            info["final_obs"][index] = self._encode(info["final_obs"][index], final_mask)
        return self._encode(observation, self._masks, self.env.observation_space)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observation, info = self.env.reset(seed=seed, options=options)
        _check_is_numpy(info)
        return self._wrap(observation, info), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Any]:
        observation, rewards, terminated, truncated, info = self.env.step(actions)
        return self._wrap(observation, info), rewards, terminated, truncated, info

"""Rebuild a Stable-Baselines3 model's inputs from Golf-v0's observation, or say why that fails."""

from typing import Any

import numpy as np
from gymnasium import spaces

from golf_env.cards import ACTIONS, SIZES, Size
from golf_env.errors import InputError
from golf_env.observations import Observations
from golf_env.settings import observation_space
from golf_env.wrappers import OneHot

_ROWS_CHECKED = 64
# The way out for a model that cannot be judged as it is. Such an `act` does not know its game.
OWN_ACT = "give it an act(obs, mask) that does the same, and judge that with env="


def _is_bits(space: spaces.Space[Any], size: int) -> bool:
    if isinstance(space, spaces.Box):
        return space.shape == (size,) and bool((space.low == 0).all() and (space.high == 1).all())
    return space == spaces.MultiBinary(size)


class Inputs:
    """What a model saw in training.

    That is the env's own dict or a part of it, which may be under `FlattenObservation` or
    `MaskInObservation`.
    """

    def __init__(self, space: Any, name: str) -> None:
        self._space = space
        is_dict = isinstance(space, spaces.Dict)
        self._parts: dict[Any, Any] = dict(space) if is_dict else {None: space}
        whole = observation_space(count_cards=True)
        self._is_plain = all(
            key in whole.spaces and part == whole[key] for key, part in self._parts.items()
        )
        if self._is_plain:
            self.needs_unseen = "unseen" in self._parts
        else:
            self.needs_unseen = self._is_flat_with_unseen(name)
        self._whole = observation_space(self.needs_unseen)
        self._one_hot = OneHot(self._whole)

    def _is_flat_with_unseen(self, name: str) -> bool:
        flat = [part for part in self._parts.values() if not _is_bits(part, ACTIONS)]
        for count_cards in (False, True):
            if len(flat) == 1 and _is_bits(flat[0], spaces.flatdim(observation_space(count_cards))):
                return count_cards
        raise InputError(
            f"{name} was not trained on Golf-v0's observation, plain or under FlattenObservation "
            f"or MaskInObservation: it observes {self._space!s:.80}. "
            f"For other wrappers, {OWN_ACT}"
        )

    def __call__(self, plain: dict[str, np.ndarray], mask: np.ndarray) -> Any:
        if self._is_plain:
            return {key: plain[key] for key in self._parts}
        made = {
            key: mask.astype(part.dtype) if part.shape == (ACTIONS,) else self._one_hot(plain)
            for key, part in self._parts.items()
        }
        return made if isinstance(self._space, spaces.Dict) else made[None]

    def could_give(self, seen: Any) -> bool:
        """Whether a batch that the model saw holds only what a game could show."""
        return bool(self.sizes_that_give(seen))

    def sizes_that_give(self, seen: Any) -> list[str]:
        """Return the sizes whose games could show a batch that the model saw, smallest first."""
        parts: Any = seen if isinstance(self._space, spaces.Dict) else {None: seen}
        parts = {key: part[:_ROWS_CHECKED] for key, part in parts.items()}
        try:
            if not self._is_plain:
                parts = self._unflattened(parts)
            if not parts.keys() >= {"tableau", "waste", "stock"}:
                return list(SIZES)
            positions = Observations.checked(parts, with_unseen=self.needs_unseen)
        except (ValueError, IndexError):
            return []
        extent = positions.extent()
        return [name for name, size in SIZES.items() if _holds(size, extent)]

    def _unflattened(self, parts: dict[Any, Any]) -> dict[str, np.ndarray]:
        (flat_key,) = (key for key, part in self._parts.items() if part.shape != (ACTIONS,))
        rows = np.asarray(parts[flat_key])
        positions = [spaces.unflatten(self._whole, row) for row in rows]
        plain = {key: np.array([each[key] for each in positions]) for key in self._whole}
        if (self._one_hot(plain) != rows).any():
            raise ValueError("these rows are not one-hot")
        return plain


def _holds(size: Size, extent: tuple[int, int, int, int]) -> bool:
    limits = (size.ranks, size.columns, size.depth, size.stock)
    return all(used <= limit for used, limit in zip(extent, limits, strict=True))

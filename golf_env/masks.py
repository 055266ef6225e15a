"""The legal actions of observed positions, and the check of a mask that a caller gives with them."""

from itertools import product
from typing import Any

import numpy as np

from golf_env.batch import Batch
from golf_env.cards import ACTIONS
from golf_env.errors import InputError
from golf_env.observations import Observations
from golf_env.rules import RULES
from golf_env.settings import Settings
from golf_env.variant import Variant

_AT_ONCE = 100_000


def legal_actions(seen: Observations, variant: Variant) -> np.ndarray:
    """Return bool (n, 8), with none true where the game is over."""
    legal = np.empty((len(seen.waste), ACTIONS), bool)
    for start in range(0, len(legal), _AT_ONCE):
        rows = slice(start, start + _AT_ONCE)
        batch = Batch.from_rows(seen.at(rows).to_rows(), Settings(variant))
        legal[rows] = batch.masks() & ~batch.over()[:, None]
    return legal


def checked_mask(mask: Any) -> np.ndarray:
    """Return bool (8,) or (n, 8)."""
    try:
        given = np.asarray(mask)
    except ValueError:
        raise InputError("the mask must have rows of one length") from None
    if given.ndim not in (1, 2) or given.shape[-1] != ACTIONS:
        raise InputError(f"the mask must have shape (8,) or (n, 8), not {given.shape}")
    return given.astype(bool, copy=False)


def checked_positions(obs: Any, mask: Any, variant: Variant) -> tuple[Observations, np.ndarray]:
    """Take what `act` takes, and return it as a batch with its `legal_actions`, which the mask must match."""
    given = checked_mask(mask)
    seen = Observations.checked(obs, given.shape[:-1])
    seen.check_size(variant.shape)
    masks, legal = given.reshape(-1, ACTIONS), legal_actions(seen, variant)
    if len(wrong := _contradicted(masks, legal)):
        row = wrong[0]
        where = f"row {row}: " if given.ndim == 2 else ""
        raise InputError(
            f"{where}the mask allows the actions {np.flatnonzero(masks[row]).tolist()}, but {variant} allow "
            f"{np.flatnonzero(legal[row]).tolist()}; {_advice(seen, masks)}"
        )
    return seen, legal


def _contradicted(masks: np.ndarray, legal: np.ndarray) -> np.ndarray:
    """The env's mask for a finished game allows everything."""
    is_over = ~legal.any(axis=1) & masks.all(axis=1)
    return np.flatnonzero((masks != legal).any(axis=1) & ~is_over)


def _advice(seen: Observations, masks: np.ndarray) -> str:
    for forced_play, rules in product((False, True), RULES):
        if not len(_contradicted(masks, legal_actions(seen, Variant(rules, forced_play)))):
            return f"it fits rules={rules!r}, forced_play={forced_play}"
    return "give the env's own mask, and leave out the last observation of a forfeited game"

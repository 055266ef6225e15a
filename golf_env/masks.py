"""The legal actions of observed positions, and the check of a mask that a caller gives with them."""

from itertools import product
from typing import Any

import numpy as np

from golf_env.cards import ACTIONS, DRAW, RANKS
from golf_env.errors import InputError, check_array
from golf_env.observations import Observations
from golf_env.rules import RULES
from golf_env.variant import Variant


def legal_actions(seen: Observations, variant: Variant) -> np.ndarray:
    """Return bool (n, 8), with none true where the game is over."""
    legal = np.empty((len(seen.waste), ACTIONS), bool)
    legal[:, :DRAW] = variant.adjacency[seen.waste, None] >> seen.tableau[:, :, 0] & 1
    must_play = variant.forced_play & legal[:, :DRAW].any(axis=1)
    legal[:, DRAW] = (seen.stock > 0) & seen.tableau[:, :, 0].any(axis=1) & ~must_play
    return legal


def checked_mask(mask: Any) -> np.ndarray:
    """Return bool (8,) or (n, 8)."""
    given = check_array("the mask", mask)
    if given.ndim not in (1, 2) or given.shape[-1] != ACTIONS:
        raise InputError(f"the mask must have shape (8,) or (n, 8), not {given.shape}")
    return given.astype(bool, copy=False)


def game_of(seen: Observations, game: dict[str, Any]) -> Variant:
    """Return the variant with these stated keywords, unless the observations need more, or do not fit it."""
    variant = Variant(**game)
    seen.check_size(variant.shape)
    if "rules" not in game and seen.extent()[0] == RANKS:
        raise InputError(
            "the rule sets differ on a King, and an observation does not say which it is from; "
            'give env=, or rules="standard", "microsoft" or "wrap"'
        )
    return variant


def checked_positions(
    obs: Any, mask: Any, game: dict[str, Any]
) -> tuple[Observations, np.ndarray, Variant]:
    """Take what `act` takes, and return it as a batch with its `legal_actions`, which the mask must match."""
    given = checked_mask(mask)
    seen = Observations.checked(obs, given.shape[:-1])
    variant = game_of(seen, game)
    check_mask(seen, given, variant)
    return seen, legal_actions(seen, variant), variant


def check_mask(seen: Observations, mask: np.ndarray, variant: Variant, whose: str = "") -> None:
    """An agent, whose mask it is, may also be shown a game that 100 illegal moves have ended."""
    masks, legal = mask.reshape(-1, ACTIONS), legal_actions(seen, variant)
    if len(wrong := _contradicted(masks, legal, is_agents=bool(whose))):
        row = wrong[0]
        where = f"row {row}: " if mask.ndim == 2 else ""
        raise InputError(
            f"{where}the mask allows the actions {np.flatnonzero(masks[row]).tolist()}, but {whose}{variant}"
            f"{', which' * bool(whose)} allow {np.flatnonzero(legal[row]).tolist()}; {_advice(seen, masks)}"
        )


def _contradicted(masks: np.ndarray, legal: np.ndarray, is_agents: bool = False) -> np.ndarray:
    """The env's mask for a finished game allows everything."""
    is_over = masks.all(axis=1) & (is_agents or ~legal.any(axis=1))
    return np.flatnonzero((masks != legal).any(axis=1) & ~is_over)


def _advice(seen: Observations, masks: np.ndarray) -> str:
    for forced_play, rules in product((False, True), RULES):
        if not len(_contradicted(masks, legal_actions(seen, Variant(rules, forced_play)))):
            return f"give env=, or rules={rules!r}, forced_play={forced_play} and the env's size"
    return "give the env's own mask, and leave out the last observation of a forfeited game"

"""The legal actions of observed positions, and the check of a caller's mask against them."""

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
    """Return the variant that the stated keywords in `game` name.

    Raise an error if the observations need more keywords, or do not fit that variant.
    """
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
    """Take what `act` takes, and return it as a batch, with its `legal_actions` and its variant.

    The mask must match the legal actions.
    """
    given = checked_mask(mask)
    seen = Observations.checked(obs, given.shape[:-1])
    variant = game_of(seen, game)
    check_mask(seen, given, variant)
    return seen, legal_actions(seen, variant), variant


def check_mask(seen: Observations, mask: np.ndarray, variant: Variant, whose: str = "") -> None:
    """Raise an error unless the mask gives the legal actions.

    If the mask was given to an agent, `whose` holds the words that come before the variant in the
    message. An agent may also be shown a game that 100 illegal moves have ended.
    """
    masks = mask.reshape(-1, ACTIONS)
    legal = legal_actions(seen, variant)
    wrong = _contradicted(masks, legal, is_agents=bool(whose))
    if len(wrong):
        row = wrong[0]
        where = f"row {row}: " if mask.ndim == 2 else ""
        which = ", which" if whose else ""
        by_mask = np.flatnonzero(masks[row]).tolist()
        by_rules = np.flatnonzero(legal[row]).tolist()
        raise InputError(
            f"{where}the mask allows the actions {by_mask}, "
            f"but {whose}{variant}{which} allow {by_rules}; {_advice(seen, masks)}"
        )


def _contradicted(masks: np.ndarray, legal: np.ndarray, is_agents: bool = False) -> np.ndarray:
    """Return the rows whose masks are wrong. A finished game's mask allows every action."""
    is_over = masks.all(axis=1)
    if not is_agents:
        is_over = is_over & ~legal.any(axis=1)
    return np.flatnonzero((masks != legal).any(axis=1) & ~is_over)


def _advice(seen: Observations, masks: np.ndarray) -> str:
    for forced_play, rules in product((False, True), RULES):
        legal = legal_actions(seen, Variant(rules, forced_play))
        if not len(_contradicted(masks, legal)):
            return f"give env=, or rules={rules!r}, forced_play={forced_play} and the env's size"
    return "give the env's own mask, and leave out the last observation of a forfeited game"

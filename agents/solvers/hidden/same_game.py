"""Find the rows of a batch that can share a sweep.

They are the rows of one game, and the rows of games that open alike.
"""

from typing import Any

import numpy as np

from golf_env.cards import DEPTH
from golf_env.errors import InputError, check_array
from golf_env.observations import Observations, position_keys


def first_rows(seen: Observations, games: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Return (n,): for each row, a row that shows the earliest position of its game.

    `shape` is the shape of the batch.
    """
    firsts = np.arange(len(seen.waste))
    if games is not None:
        ids = _checked_ids(games, shape)
        if len(ids):
            firsts = _earliest_rows(seen, ids)

    keys = position_keys(*seen.at(firsts))
    _, distinct, back = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[distinct][back]


def _earliest_rows(seen: Observations, ids: np.ndarray) -> np.ndarray:
    """Return, for each row, the earliest row with its id. Rows with one id must fit one game."""
    _, game = np.unique(ids, return_inverse=True)
    moves_left = np.count_nonzero(seen.tableau, axis=(1, 2)) + seen.stock
    order = np.lexsort((-moves_left, game))
    goes_on = np.diff(game[order]) == 0

    earlier = order[:-1][goes_on]
    later = order[1:][goes_on]
    for cause, is_wrong in _faults(seen.at(earlier), seen.at(later)).items():
        wrong = np.flatnonzero(is_wrong)
        if len(wrong):
            one, other = sorted((earlier[wrong[0]], later[wrong[0]]))
            raise InputError(
                f"rows {one} and {other} have the id {ids[one].item()!r} in games, "
                f"but cannot be from one game: {cause}. "
                "Each game needs an id of its own, after an autoreset too"
            )
    return order[np.append(True, ~goes_on)][game]


def _checked_ids(games: Any, shape: tuple[int, ...]) -> np.ndarray:
    ids = check_array("games", games)
    if ids.dtype == object:  # as pandas holds text
        ids = np.array(ids.tolist())
    if ids.shape != shape:
        raise InputError(
            f"games must have an id for each row, in the shape {shape}, not {ids.shape}"
        )
    if ids.size and ids.dtype.kind not in "iuU":
        raise InputError(f"the ids in games must be whole numbers or strings, not {ids.dtype}")
    return ids.reshape(-1)


def _faults(earlier: Observations, later: Observations) -> dict[str, np.ndarray]:
    """For each way in which a position can fail to follow another, the pairs that fail so."""
    played = np.count_nonzero(earlier.tableau, axis=2) - np.count_nonzero(later.tableau, axis=2)
    drawn = earlier.unseen - later.unseen

    # With a blank before and after each column, place `played` holds the last card that was played
    # from the column.
    padded = np.pad(earlier.tableau, ((0, 0), (0, 0), (1, DEPTH)))
    places = played.clip(min=0)[:, :, None] + np.arange(DEPTH + 1, dtype=np.int8)
    last_played, left = np.split(np.take_along_axis(padded, places, axis=2), [1], axis=2)

    was_played = (last_played[:, :, 0] == later.waste[:, None]).any(axis=1)
    was_drawn = drawn[np.arange(len(drawn)), later.waste - 1] > 0
    has_stayed = ~played.any(axis=1) & ~drawn.any(axis=1) & (earlier.waste == later.waste)
    is_waste_explained = was_played | was_drawn | has_stayed
    return {
        "their columns hold different cards": (left != later.tableau).any(axis=(1, 2)),
        "the later one's stock holds a card that the earlier one's lacks": (drawn < 0).any(axis=1),
        "the later one's waste was neither played nor drawn": ~is_waste_explained,
    }

"""`GolfFunctionalEnv`: the rules of Golf, written once for the arrays of NumPy, JAX and torch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from golf_env.cards import (
    ACTIONS,
    COLUMNS,
    DECK,
    DEPTH,
    DRAW,
    RANK_BITS,
    RANKS,
    SUITS,
    TABLEAU_CARDS,
)
from golf_env.errors import InputError
from golf_env.functional.arrays import Array, checked, checked_parts, library_of, numbers
from golf_env.rules import (
    BLEND_STROKES,
    CARD_POINTS,
    ILLEGAL_REWARD,
    MAX_ILLEGAL_STREAK,
    WIN_POINTS,
)
from golf_env.settings import Settings
from golf_env.variant import Variant

_CARD_BITS = RANK_BITS.bit_length()
_PLACE_BITS = len(DECK).bit_length()
_LAST_NOISE = 2 ** (31 - _PLACE_BITS) - 1  # the noise that makes the largest key in `_order`


class State(NamedTuple):
    """Games in progress, as int32 arrays.

    A state holds the stock's order, so keep it from agents.
    """

    # (..., 7): four bits for each card's rank, and the exposed card has the lowest four
    columns: Array
    waste: Array
    stock: Array  # (..., the size's stock): ranks; the last of the first `stock_left` is drawn next
    stock_left: Array
    unseen: Array  # (..., 13), or (..., 0) if the cards are not counted
    strokes: Array
    legal: Array  # bit `a` is set if action `a` is legal; 0 once the game is over
    illegal_streak: Array


class GolfFunctionalEnv:
    """Golf as pure functions, which `jax.jit`, `vmap`, `scan` and `torch.compile` can trace.

    The keywords, observations, masks and rewards are those of `Golf-v0`. Arrays may have any
    leading axes, and results stay in their library and on their device. `noise` is (..., 52) random
    32-bit integers.
    """

    def __init__(
        self,
        *,
        size: str = "full",
        rules: str = "standard",
        reward: str = "strokes",
        forced_play: bool = False,
        count_cards: bool = False,
    ) -> None:
        self.settings = Settings(Variant(rules, forced_play, size), reward, count_cards)
        self._size = self.settings.variant.shape
        self._counted = RANKS if count_cards else 0
        # The zeros give the table an entry for any four bits.
        self._adjacency = (*self.settings.variant.adjacency.tolist(), 0, 0)

    def deal(self, noise: Array) -> State:
        """Return a new game for each row of noise."""
        xp = library_of(noise)[0]
        size = self._size
        noise = _checked_noise(noise)
        games = noise.shape[:-1]

        ranks = _order(noise[..., : SUITS * size.ranks]) // SUITS + 1
        tableau = xp.reshape(ranks[..., : size.cards], (*games, size.columns, size.depth))
        waste = ranks[..., size.cards]
        stock = ranks[..., size.cards + 1 :]
        return self._begin(tableau, waste, stock, xp.full_like(waste, size.stock))

    def from_observation(self, obs: Mapping[str, Any], noise: Array) -> State:
        """Return the observed games with their stocks in a fresh order.

        There is one game for each row of noise.
        """
        xp = library_of(noise)[0]
        noise = _checked_noise(noise)
        parts = checked_parts(obs, noise)
        games = tuple(noise.shape[:-1])
        if "unseen" not in parts:
            raise InputError(
                "this needs 'unseen' in the observation: make the env with count_cards=True"
            )
        seen = tuple(parts["waste"].shape[:-1])
        if seen != games[len(games) - len(seen) :]:
            raise InputError(
                f"noise must have a shape that ends in {(*seen, len(DECK))}, not {noise.shape}"
            )

        left, tableau, unseen, waste = (
            xp.broadcast_to(xp.astype(part, xp.int32), (*games, part.shape[-1]))
            for part in parts.values()
        )
        is_left = numbers(self._size.stock, noise) < left
        order = _order(xp.where(is_left, noise[..., : self._size.stock], _LAST_NOISE))
        stock = _sum(xp.cumsum(unseen, -1)[..., None, :] <= order[..., None]) + 1
        tableau = xp.reshape(tableau, (*games, COLUMNS, DEPTH))
        return self._begin(tableau, waste[..., 0], stock * is_left, left[..., 0])

    def step(self, state: State, action: Array) -> tuple[State, Array, Array]:
        """Return the next state, the reward, and whether the game is over.

        A finished game stays as it is.
        """
        xp = library_of(state.waste)[0]
        action = checked("action", action, state.waste, state.waste.shape)
        action = xp.astype(xp.where((action >= 0) & (action < ACTIONS), action, ACTIONS), xp.int32)
        is_live = state.legal != 0
        is_legal = state.legal >> action & 1 == 1
        plays = is_legal & (action != DRAW)
        draws = is_legal & (action == DRAW)

        is_chosen = plays[..., None] & (action[..., None] == numbers(COLUMNS, action))
        columns = xp.where(is_chosen, state.columns >> _CARD_BITS, state.columns)
        strokes = xp.where(plays, state.strokes - 1, state.strokes)
        left = xp.where(draws, state.stock_left - 1, state.stock_left)

        played = _sum(state.columns * is_chosen) & RANK_BITS
        drawn = _sum(state.stock * (left[..., None] == numbers(self._size.stock, action)))
        waste = xp.where(plays, played, xp.where(draws, drawn, state.waste))
        is_drawn = draws[..., None] & (waste[..., None] == numbers(self._counted, action) + 1)
        unseen = xp.where(is_drawn, state.unseen - 1, state.unseen)

        streak = xp.where(is_live, (state.illegal_streak + 1) * ~is_legal, state.illegal_streak)
        legal = self._legal(columns, waste, left, strokes) * (streak < MAX_ILLEGAL_STREAK)

        card_points = CARD_POINTS if self.settings.reward == "activity" else 0
        points = xp.astype(plays, xp.float32) * card_points
        move_reward = xp.where(is_legal, points, ILLEGAL_REWARD)
        reward = move_reward + (legal == 0) * self._final_reward(strokes)
        state = State(columns, waste, state.stock, left, unseen, strokes, legal, streak)
        return state, xp.where(is_live, reward, 0.0), legal == 0

    def observe(self, state: State) -> dict[str, Array]:
        cards = state.columns[..., None] >> _CARD_BITS * numbers(DEPTH, state.waste) & RANK_BITS
        tableau = library_of(cards)[0].reshape(cards, (*state.waste.shape, TABLEAU_CARDS))
        unseen = {"unseen": state.unseen} if self.settings.count_cards else {}
        return {"stock": state.stock_left, "tableau": tableau, **unseen, "waste": state.waste}

    def action_mask(self, state: State) -> Array:
        """Return bool (..., 8). It is all true in a finished game, as the env's is."""
        legal = state.legal[..., None]
        return (legal >> numbers(ACTIONS, legal) & 1 == 1) | (legal == 0)

    def where(self, condition: Array, chosen: State, other: State) -> State:
        """Take a game from `chosen` where the condition is true, and from `other` elsewhere."""
        xp = library_of(other.waste)[0]
        games = other.waste.shape
        condition = checked("the condition", condition, other.waste, games, "bool")
        checked("the waste of the first state", chosen.waste, other.waste, games)

        wide = condition[..., None]
        parts: list[Array] = []
        for of_chosen, of_other in zip(chosen, other, strict=True):
            is_chosen = wide if of_chosen.ndim == wide.ndim else condition
            parts.append(xp.where(is_chosen, of_chosen, of_other))
        return State(*parts)

    def _begin(self, tableau: Array, waste: Array, stock: Array, left: Array) -> State:
        xp, device = library_of(waste)
        columns = _sum(tableau << _CARD_BITS * numbers(tableau.shape[-1], waste))
        empty = xp.zeros((*waste.shape, COLUMNS - columns.shape[-1]), dtype=xp.int32, device=device)
        columns = xp.concat([columns, empty], axis=-1)
        strokes = _sum(_sum(tableau != 0))
        unseen = _sum(stock[..., None, :] == numbers(self._counted, waste)[:, None] + 1)
        legal = self._legal(columns, waste, left, strokes)
        return State(columns, waste, stock, left, unseen, strokes, legal, xp.zeros_like(waste))

    def _legal(self, columns: Array, waste: Array, left: Array, strokes: Array) -> Array:
        xp, device = library_of(waste)
        adjacency = xp.asarray(self._adjacency, dtype=xp.int32, device=device)
        playable = adjacency[waste[..., None] & RANK_BITS]
        plays = _sum((playable >> (columns & RANK_BITS) & 1) << numbers(COLUMNS, waste))
        is_unforced = not self.settings.variant.forced_play
        may_draw = (left > 0) & (strokes > 0) & ((plays == 0) | is_unforced)
        return xp.where(may_draw, plays | 1 << DRAW, plays)

    def _final_reward(self, strokes: Array) -> Array:
        xp = library_of(strokes)[0]
        won = xp.astype(strokes == 0, xp.float32)
        strokes = xp.astype(strokes, xp.float32)
        if self.settings.reward == "blend":
            return won + xp.exp(strokes / -BLEND_STROKES)
        return {"strokes": -strokes, "activity": WIN_POINTS * won, "win": won}[self.settings.reward]


def _checked_noise(noise: Array) -> Array:
    xp = library_of(noise)[0]
    noise = checked("noise", noise, noise, (*xp.asarray(noise).shape[:-1], len(DECK)))
    if xp.iinfo(noise.dtype).bits < 32:
        raise InputError(
            f"noise must have 32 random bits in each number, and {noise.dtype} has fewer"
        )
    return xp.astype(noise, xp.int32)


def _order(noise: Array) -> Array:
    """Return a random permutation: how many keys are smaller than each key.

    Sorting would take longer.
    """
    xp = library_of(noise)[0]
    # Each key ends in its own place, so no two keys are equal.
    keys = noise << _PLACE_BITS | numbers(noise.shape[-1], noise)
    places = range(keys.shape[-1])
    return sum(xp.astype(keys[..., place, None] < keys, xp.int32) for place in places)


def _sum(values: Array) -> Array:
    xp = library_of(values)[0]
    return xp.sum(values, axis=-1, dtype=xp.int32)

"""`GolfFunctionalEnv`: the rules of Golf, written once for the arrays of NumPy, JAX and torch.

No line here mixes bools with numbers, or arrays with unlike numbers of axes. JAX has strict modes
that refuse both.
"""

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
from golf_env.errors import InputError, check_choice
from golf_env.functional.arrays import (
    Array,
    checked,
    checked_parts,
    entry,
    library_of,
    marks,
    row_for,
    total,
    zeros_like,
)
from golf_env.rules import (
    BLEND_STROKES,
    CARD_POINTS,
    ILLEGAL_REWARD,
    ILLEGAL_RULES,
    MAX_ILLEGAL_STREAK,
    WIN_POINTS,
)
from golf_env.settings import Settings
from golf_env.variant import Variant

CARD_BITS = RANK_BITS.bit_length()
_PLACE_BITS = len(DECK).bit_length()
_LAST_NOISE = 2 ** (31 - _PLACE_BITS) - 1  # the noise that makes the largest key in `_order`
_DRAW_BIT = 1 << DRAW

# The fields of `Games`, in a plain tuple, since `torch.load` refuses any class of ours. A state
# holds the stock's order, so keep it from agents.
State = tuple[Array, ...]


class Games(NamedTuple):
    """Games in progress, as int32 arrays."""

    # (..., 7): four bits for each card's rank, and the exposed card has the lowest four
    columns: Array
    waste: Array
    stock: Array  # (..., the size's stock): ranks; the last of the first `stock_left` is drawn next
    stock_left: Array
    unseen: Array  # (..., 13), or only (..., 1) if the observation does not show it
    strokes: Array
    legal: Array  # bit `a` is set if action `a` is legal; 0 once the game is over
    illegal_streak: Array

    def as_state(self) -> State:
        """NumPy 1 widens the numbers of a single game, so this narrows them again."""
        xp = library_of(self.waste)[0]
        return tuple(xp.astype(part, xp.int32, copy=False) for part in self)


class GolfFunctionalEnv:
    """Golf as pure functions, which `jax.jit`, `vmap`, `scan` and `torch.compile` can trace.

    The keywords, observations, masks and rewards are those of `Golf-v0`. Arrays may have any
    leading axes, and results stay in their library and on their device. `noise` is (..., 52) random
    32-bit integers.

    No game that was dealt ends in fewer than `shortest_game` steps. So in that many steps, one
    spare deal is enough for each game of a batch.
    """

    def __init__(
        self,
        *,
        size: str = "full",
        rules: str = "standard",
        reward: str = "strokes",
        forced_play: bool = False,
        count_cards: bool = False,
        illegal: str = "penalize",
    ) -> None:
        check_choice("illegal", illegal, ILLEGAL_RULES)
        self.settings = Settings(Variant(rules, forced_play, size), reward, count_cards, illegal)
        self._size = self.settings.variant.shape
        self.shortest_game = self._size.stock
        # Orbax cannot save an array with no elements, so one rank is always counted.
        self._counted = RANKS if count_cards else 1
        self._adjacency = self.settings.variant.adjacency.tolist()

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
        return self._begin(tableau, waste, stock, zeros_like(waste) + size.stock)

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
        is_left = row_for(waste[..., 0], range(self._size.stock)) < left
        order = _order(xp.where(is_left, noise[..., : self._size.stock], _LAST_NOISE))
        ranks = total(xp.cumsum(unseen, -1, dtype=xp.int32)[..., None, :] <= order[..., None]) + 1
        tableau = xp.reshape(tableau, (*games, COLUMNS, DEPTH))
        return self._begin(tableau, waste[..., 0], xp.where(is_left, ranks, 0), left[..., 0])

    def step(self, state: State, action: Array) -> tuple[State, Array, Array]:
        """Return the next state, the reward, and whether the game is over.

        A finished game stays as it is.
        """
        games = _games_of(state)
        xp = library_of(games.waste)[0]
        action = checked("action", action, games.waste, games.waste.shape)
        action = xp.astype(xp.where((action >= 0) & (action < ACTIONS), action, ACTIONS), xp.int32)
        is_live = games.legal != 0

        # Like `legal`, these have a bit for an action. They are 0 where there is no such action.
        given = games.legal & (xp.ones_like(action) << action)
        in_its_place = games.legal & -games.legal if self.settings.illegal == "first" else 0
        taken = xp.where(given != 0, given, in_its_place)
        draws = taken == _DRAW_BIT
        plays = (taken != 0) & ~draws

        is_chosen = _bits(taken, COLUMNS)
        columns = xp.where(is_chosen, games.columns >> CARD_BITS, games.columns)
        strokes = xp.where(plays, games.strokes - 1, games.strokes)
        left = xp.where(draws, games.stock_left - 1, games.stock_left)

        played = total(xp.where(is_chosen, games.columns, 0)) & RANK_BITS
        waste = xp.where(plays, played, xp.where(draws, entry(games.stock, left), games.waste))
        is_drawn = draws[..., None] & marks(waste - 1, self._counted)
        unseen = xp.where(is_drawn, games.unseen - 1, games.unseen)

        streak = xp.where(given != 0, 0, games.illegal_streak + 1)
        streak = xp.where(is_live, streak, games.illegal_streak)
        legal = xp.where(streak < MAX_ILLEGAL_STREAK, self._legal(columns, waste, left, strokes), 0)
        is_over = legal == 0

        card_points = CARD_POINTS if self.settings.reward == "activity" else 0
        points = xp.astype(plays, xp.float32) * card_points
        reward = xp.where(taken != 0, points, ILLEGAL_REWARD)
        reward = xp.where(is_over, reward + self._final_reward(strokes), reward)
        reward = xp.astype(xp.where(is_live, reward, 0.0), xp.float32, copy=False)
        after = Games(columns, waste, games.stock, left, unseen, strokes, legal, streak)
        return after.as_state(), reward, is_over

    def observe(self, state: State) -> dict[str, Array]:
        games = _games_of(state)
        cards = games.columns[..., None] >> _card_shifts(games.columns, DEPTH) & RANK_BITS
        tableau = library_of(cards)[0].reshape(cards, (*games.waste.shape, TABLEAU_CARDS))
        unseen = {"unseen": games.unseen} if self.settings.count_cards else {}
        return {"stock": games.stock_left, "tableau": tableau, **unseen, "waste": games.waste}

    def action_mask(self, state: State) -> Array:
        """Return bool (..., 8). It is all true in a finished game, as the env's is."""
        legal = _games_of(state).legal
        return _bits(legal, ACTIONS) | (legal[..., None] == 0)

    def where(self, condition: Array, chosen: State, other: State) -> State:
        """Take a game from `chosen` where the condition is true, and from `other` elsewhere."""
        like = _games_of(other).waste
        xp = library_of(like)[0]
        condition = checked("the condition", condition, like, like.shape, "bool")
        checked("the waste of the first state", _games_of(chosen).waste, like, like.shape)

        # On a mesh, JAX's own `where` refuses two states that are spread over it in unlike ways.
        takes = xp.astype(condition, xp.int32)
        parts: list[Array] = []
        for of_chosen, of_other in zip(chosen, other, strict=True):
            factor = takes if of_other.ndim == takes.ndim else takes[..., None]
            parts.append(of_other + factor * (of_chosen - of_other))
        return tuple(parts)

    def _begin(self, tableau: Array, waste: Array, stock: Array, left: Array) -> State:
        xp = library_of(waste)[0]
        dealt = total(tableau << _card_shifts(tableau[..., 0], tableau.shape[-1]))
        empty = zeros_like(dealt[..., : COLUMNS - dealt.shape[-1]])
        columns = xp.concat([dealt, empty], axis=-1)
        strokes = total(total(tableau != 0))
        counted_ranks = row_for(waste, range(1, self._counted + 1))
        unseen = total(stock[..., None, :] == counted_ranks[..., None])
        legal = self._legal(columns, waste, left, strokes)
        streak = zeros_like(waste)
        return Games(columns, waste, stock, left, unseen, strokes, legal, streak).as_state()

    def _legal(self, columns: Array, waste: Array, left: Array, strokes: Array) -> Array:
        xp = library_of(waste)[0]
        playable = entry(row_for(waste, self._adjacency), waste)
        fits = playable[..., None] >> (columns & RANK_BITS) & 1
        plays = total(fits << row_for(waste, range(COLUMNS)))
        is_unforced = not self.settings.variant.forced_play
        may_draw = (left > 0) & (strokes > 0) & ((plays == 0) | is_unforced)
        return xp.where(may_draw, plays | _DRAW_BIT, plays)

    def _final_reward(self, strokes: Array) -> Array:
        xp = library_of(strokes)[0]
        won = xp.astype(strokes == 0, xp.float32)
        strokes = xp.astype(strokes, xp.float32)
        if self.settings.reward == "blend":
            return won + xp.exp(strokes / -BLEND_STROKES)
        return {"strokes": -strokes, "activity": WIN_POINTS * won, "win": won}[self.settings.reward]


def _games_of(state: State) -> Games:
    """A checkpoint may give the state back as a list."""
    if not isinstance(state, tuple | list) or len(state) != len(Games._fields):
        raise InputError(f"this needs a state, as deal returns it, not this {type(state).__name__}")
    return Games(*state)


def _bits(number: Array, count: int) -> Array:
    """Return bool (..., count): the number's lowest bits."""
    return number[..., None] >> row_for(number, range(count)) & 1 == 1


def _card_shifts(columns: Array, depth: int) -> Array:
    """Return where each card's bits lie in a column."""
    return row_for(columns, range(0, CARD_BITS * depth, CARD_BITS))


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
    places = range(noise.shape[-1])
    # Each key ends in its own place, so no two keys are equal.
    keys = noise << _PLACE_BITS | row_for(noise[..., 0], places)
    return sum(xp.astype(keys[..., place, None] < keys, xp.int32) for place in places)

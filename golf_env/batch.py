"""Many games, stepped together by one call of the kernel.

The Gymnasium batch, the Stable-Baselines3 batch and the benchmark all share this code.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from golf_env import kernel
from golf_env.boards.board import Board
from golf_env.boards.dealer import Dealer, Opening, Starts
from golf_env.cards import ACTIONS, COLUMNS, DEPTH, DRAW, RANK_BITS, STOCK_CARDS, TABLEAU_CARDS
from golf_env.errors import InputError, check_array, check_whole
from golf_env.observations import Observations
from golf_env.rules import ENV_REWARDS
from golf_env.seeding import generator_state
from golf_env.settings import Settings, refusal, why_illegal

Arrays = dict[str, np.ndarray]  # each has a row for each game
MAX_ENVS = 2**20


def each_observation(observations: Arrays) -> list[dict[str, Any]]:
    """Return each game's observation as the single env gives it.

    The arrays in the result are views of the given arrays.
    """
    stocks = observations["stock"].tolist()
    wastes = observations["waste"].tolist()
    tableaus = observations["tableau"]
    if "unseen" not in observations:
        return [
            {"stock": stock, "tableau": tableau, "waste": waste}
            for stock, tableau, waste in zip(stocks, tableaus, wastes, strict=True)
        ]
    parts = zip(stocks, tableaus, observations["unseen"], wastes, strict=True)
    return [
        {"stock": stock, "tableau": tableau, "unseen": unseen, "waste": waste}
        for stock, tableau, unseen, waste in parts
    ]


def observed(games: np.ndarray, count_cards: bool) -> tuple[Arrays, Arrays]:
    """Return the observations and `info` of the kernel's rows."""
    count = len(games)
    tableau = np.empty((count, TABLEAU_CARDS), np.int64)
    mask = np.empty((count, ACTIONS), np.int8)
    numbers = np.empty((3, count), np.int64)
    illegal = np.empty(count, bool)
    kernel.observe_batch(games, tableau, mask.view(np.uint64), numbers, illegal)

    # The keys are in the order of the space.
    observations: Arrays = {"stock": numbers[1], "tableau": tableau}
    if count_cards:
        observations["unseen"] = games[:, kernel.UNSEEN : kernel.STOCK_LEFT].astype(np.int64)
    observations["waste"] = numbers[0]
    return observations, {"action_mask": mask, "strokes": numbers[2], "illegal": illegal}


def _seen_in(games: np.ndarray) -> Observations:
    rows = games.view(np.int8)
    tableau = rows[:, kernel.TABLEAU : kernel.STOCK] & RANK_BITS
    return Observations(
        tableau=tableau.reshape(-1, COLUMNS, DEPTH),
        waste=rows[:, kernel.WASTE] & RANK_BITS,
        stock=rows[:, kernel.STOCK_LEFT].copy(),
        unseen=rows[:, kernel.UNSEEN : kernel.STOCK_LEFT].copy(),
    )


class Moved(NamedTuple):
    """What a step did to each game.

    The kernel fills in all three arrays. On some processors, one comparison by numpy slows the
    whole step, probably because numpy uses AVX-512.
    """

    rewards: np.ndarray
    ended: np.ndarray
    won: np.ndarray

    @classmethod
    def blank(cls, count: int) -> "Moved":
        return cls(np.empty(count), np.empty(count, bool), np.empty(count, bool))


class Batch:
    def __init__(
        self,
        count: int,
        settings: Settings,
        starts: Starts = None,
        reshuffle: bool = False,
        max_episode_steps: int | None = None,
    ) -> None:
        count = check_whole("num_envs", count, 1, MAX_ENVS)
        self.max_steps: int | None = None
        # -1 means no limit, as it does to `gymnasium.make`.
        unlimited = max_episode_steps is None or max_episode_steps == -1
        if not unlimited:
            self.max_steps = check_whole("max_episode_steps", max_episode_steps, 1)
        self._steps = np.zeros(count, np.int64)  # counted only under a limit
        self.settings = settings
        self.dealer = Dealer(settings.variant, starts, reshuffle)
        self.games = np.zeros((count, kernel.ROW_BYTES), np.uint8)
        self.generators = np.random.default_rng().integers(2**64, size=count, dtype=np.uint64)
        reward = ENV_REWARDS.index(settings.reward)
        strict = settings.illegal == "raise"
        self._table = kernel.table_of(settings.variant, settings.illegal)
        self._terms = (self._table, reward, strict)

    @classmethod
    def from_rows(cls, rows: np.ndarray, settings: Settings) -> "Batch":
        """Start a game from each `Board.to_row` row."""
        batch = cls(len(rows), settings)
        batch.set_up(np.ones(len(rows), bool), Opening(rows))
        return batch

    def seed(self, seeds: Sequence[int | None], chosen: np.ndarray) -> None:
        states: dict[int, int] = {}
        for index, seed in enumerate(seeds):
            if seed is not None and chosen[index]:
                states[index] = generator_state(seed)
        # Every seed has now been checked, so a bad seed changes no game.
        for index, state in states.items():
            self.generators[index] = state

    def deal(self, chosen: np.ndarray) -> None:
        """Deal, at random or from the starts, each game for which bool (n,) `chosen` is true."""
        self.dealer.deal(self.games, self.generators, chosen)
        if self.max_steps:
            self._steps[chosen] = 0

    def set_up(self, chosen: np.ndarray, opening: Opening | None) -> None:
        """Start the chosen games as the options of `reset` ask."""
        if opening is None:
            self.deal(chosen)
        else:
            self.dealer.set_up(self.games, self.generators, chosen, opening)
            self._steps[chosen] = 0

    def shuffle_stock(self, chosen: np.ndarray, rng: np.random.Generator | int) -> None:
        """Reorder the chosen games' undrawn cards.

        The cards are sorted first, so that the new order does not depend on the old order.
        """
        random = np.random.default_rng(rng)
        generators = random.integers(2**64, size=len(self.games), dtype=np.uint64)
        stocks = self.games[:, kernel.STOCK : kernel.WASTE]
        in_stock = np.arange(STOCK_CARDS) < self.games[:, kernel.STOCK_LEFT, None]
        undrawn = in_stock & chosen[:, None]
        np.copyto(stocks, np.sort(np.where(undrawn, stocks, 255)), where=undrawn)
        kernel.shuffle_batch(self.games, generators, chosen)

    def move(self, actions: Any, idle: np.ndarray) -> Moved:
        """Move in every game but the idle ones; or raise, and move in none."""
        actions = check_array("the actions", actions)
        if actions.shape != (len(self.games),) or actions.dtype.kind not in "iu":
            raise InputError(
                f"expected {len(self.games)} whole-number actions, "
                f"not an array of shape {actions.shape} and type {actions.dtype}"
            )
        actions = np.ascontiguousarray(actions, np.int64)
        if self.max_steps:
            late = np.flatnonzero(self.truncated() & ~idle & ~self.over())
            if len(late):
                raise ResetNeeded(
                    f"env {late[0]}: the game was truncated; call reset() before step()"
                )

        moved = Moved.blank(len(actions))
        refused = kernel.move_batch(self.games, actions, idle, *self._terms, *moved)
        if refused >= 0:
            raise refusal(self.games[refused], int(actions[refused]), f"env {refused}: ")
        if self.max_steps:
            self._steps += ~idle
        return moved

    def as_taken(self, actions: np.ndarray) -> np.ndarray:
        """Return the int8 actions that `move` would take for these. An action below zero stays."""
        taken = actions.astype(np.int8)
        kernel.as_taken_batch(self.games, taken, self._table)
        return taken

    def replay(self, actions: np.ndarray, owners: np.ndarray) -> tuple[Observations, np.ndarray]:
        """Take each int8 action in turn, in the game whose index `owners` has for it.

        Return what was seen before each action, and its bool (n, 8) legal actions. An action below
        zero changes nothing.
        """
        before = np.empty((len(actions), kernel.ROW_BYTES), np.uint8)
        kernel.replay_batch(self.games, actions, owners, self._table, before)
        legal = np.unpackbits(before[:, kernel.LEGAL], bitorder="little")
        return _seen_in(before), legal.view(bool).reshape(-1, ACTIONS)

    def over(self) -> np.ndarray:
        return self.games[:, kernel.LEGAL] == 0

    def truncated(self) -> np.ndarray:
        """Whether each game has taken its `max_episode_steps`."""
        return self._steps >= self.max_steps if self.max_steps else np.zeros(len(self.games), bool)

    def must_draw(self) -> np.ndarray:
        return self.games[:, kernel.LEGAL] == 1 << DRAW

    def erred(self) -> np.ndarray:
        """Whether each game's last action was illegal."""
        return self.games[:, kernel.ILLEGAL_STREAK] > 0

    def strokes(self) -> np.ndarray:
        return self.games[:, kernel.STROKES].copy()

    def stocks(self) -> np.ndarray:
        """How many cards each game has left to draw."""
        return self.games[:, kernel.STOCK_LEFT].copy()

    def stock_ranks(self) -> np.ndarray:
        """Return int8 (n, stock): the stocks of games that have drawn no card yet.

        In each stock, the card that is drawn last comes first.
        """
        stocks = self.games[:, kernel.STOCK : kernel.STOCK + self.settings.variant.shape.stock]
        return (stocks & RANK_BITS).astype(np.int8)

    def board(self, index: int) -> Board:
        if not self.games[index, kernel.WASTE]:
            raise ResetNeeded("no game has been dealt; call reset() first")
        return Board.from_row(self.games[index])

    def why_illegal(self, index: int, action: int) -> str:
        return why_illegal(self.games[index], action)

    def observe(self, chosen: np.ndarray | slice = slice(None)) -> tuple[Arrays, Arrays]:
        """Return the observations and `info` of the chosen games, by default all of them.

        A mask or indices can choose the games.
        """
        return observed(self.games[chosen], self.settings.count_cards)

    def seen(self, chosen: np.ndarray | None = None) -> Observations:
        """What `observe` shows with `count_cards`, as compiled code takes it."""
        return _seen_in(self.games if chosen is None else self.games[chosen])

    def masks(self) -> np.ndarray:
        """Return bool (n, 8): the legal actions, or all true where a game is over."""
        return self.observe()[1]["action_mask"].astype(bool)

    def state(self) -> Arrays:
        """The games' rows and generators, as checkpoints store them."""
        return {"games": self.games, "generators": self.generators}

    def restore(self, state: Arrays) -> None:
        for name, part in self.state().items():
            if state[name].shape != part.shape:
                raise InputError(
                    f"the stored {name} have shape {state[name].shape}, not {part.shape}"
                )
            part[:] = state[name]

"""The single environment: a Gymnasium adapter over the kernel."""

import copy
from operator import index
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from golf_env import kernel
from golf_env.boards.board import Board
from golf_env.boards.dealer import Dealer, Starts, opening_of
from golf_env.cards import ACTIONS, TABLEAU_CARDS
from golf_env.drawing.renderer import Renderer
from golf_env.errors import check_array
from golf_env.kernel import STOCK, STOCK_LEFT, UNSEEN
from golf_env.rules import ENV_REWARDS
from golf_env.seeding import Seeded
from golf_env.settings import (
    RENDER_FPS,
    RENDER_MODES,
    PlainSpec,
    Settings,
    action_space,
    bad_action,
    is_legal,
    observation_space,
    refusal,
)

Observation = dict[str, Any]
_INT64 = np.dtype(np.int64)
_INT8 = np.dtype(np.int8)
_THIS_GAME = np.ones(1, bool)


class GolfEnv(Seeded, PlainSpec, gymnasium.Env[Observation, Any]):
    """Golf Solitaire: clear seven columns of five by playing one rank up or down onto the waste.

    Observation, a dict of ranks from 1 (Ace) to 13 (King), with 0 for no card:
        tableau (35,): `reshape(7, 5)[c]` is column `c`, exposed card first.
        waste: the waste's top rank.
        stock: how many cards are left to draw.
        unseen (13,): how many of each rank the stock holds; only with `count_cards=True`.

    Actions: 0 to 6 play that column and 7 draws. `info["action_mask"]` marks the legal ones.

    The game ends when the columns are empty, or when the stock is empty and no card plays.
    `info["strokes"]` is the number of cards in the columns, and `info["is_success"]` comes at the
    end.

    Args:
        rules: "standard", "microsoft" (nothing plays on a King) or "wrap" (Ace and King are
            neighbours).
        reward: "strokes" (minus the strokes, at the end), "activity" (10 a card, 100 more for a
            win), "win" (1 for a win) or "blend" (that plus exp(-strokes / 6), at the end).
        forced_play: forbid drawing while a card plays.
        count_cards: add `unseen` to the observation.
        illegal: what an illegal move does: "penalize" (reward -1, and the 100th in a row ends the
            game), "first" (the first legal move is made in its place) or "raise".
        render_mode: None, "ansi", "rgb_array" or "human".
        starts: deal numbers, board texts or paths, of which every reset picks one; None deals at
            random.
        reshuffle: also shuffle the stock of the start that is picked.
        size: "full", or a smaller deck on fewer columns: "tiny", "small" or "medium", as
            `GolfTiny-v0`, `GolfSmall-v0` and `GolfMedium-v0` give it. The spaces and rewards stay
            the same, and the rules are "standard".
    """

    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        *,
        rules: str = "standard",
        reward: str = "strokes",
        forced_play: bool = False,
        count_cards: bool = False,
        illegal: str = "penalize",
        render_mode: str | None = None,
        starts: Starts = None,
        reshuffle: bool = False,
        size: str = "full",
        **unknown: Any,
    ) -> None:
        settings = Settings.from_keywords(
            rules=rules,
            reward=reward,
            forced_play=forced_play,
            count_cards=count_cards,
            illegal=illegal,
            render_mode=render_mode,
            size=size,
            **unknown,
        )
        self.metadata = dict(self.metadata)  # Gymnasium's vector envs write to it
        self.observation_space = observation_space(settings.count_cards)
        self.render_mode = render_mode
        self._table = kernel.table_of(settings.variant, illegal)
        self._reward = ENV_REWARDS.index(reward)
        self._count_cards = count_cards
        self._strict = illegal == "raise"
        self._game = np.zeros(kernel.ROW_BYTES, np.uint8)
        self._over = True
        self.settings = settings
        self._dealer = Dealer(settings.variant, starts, reshuffle)
        self.action_space = action_space(settings, self._dealer.start_names)
        self.golf_label = vars(self.action_space)["golf_label"]
        self._renderer = Renderer(render_mode, settings.variant.shape)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Deal a new game, or set up the game that `options` names.

        The options are `{"deal": number}`, `{"board": text}` or `{"observation": obs}`.
        """
        opening = None if options is None else opening_of(options, self.settings.variant.shape)
        if seed is not None:
            self._seed(seed)
        if opening is not None:
            self._dealer.set_up(self._game[None], self._generators(), _THIS_GAME, opening)
        elif self._dealer.starts is not None:
            self._dealer.deal(self._game[None], self._generators(), _THIS_GAME)
        else:  # The dealer would do the same, but this way there is less to call and to compile.
            kernel.deal(self._game, self._generators(), 0, self._table)

        tableau = np.empty(TABLEAU_CARDS, _INT64)
        mask = np.empty(ACTIONS, _INT8)
        return self._report(tableau, mask, kernel.observe(self._game, tableau, mask))

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        try:
            action = index(action)
        except TypeError:
            array = check_array("the action", action)
            if array.shape or array.dtype.kind not in "iu":
                raise bad_action(action) from None
            action = int(array)
        if self._over or not 0 <= action < ACTIONS:
            raise refusal(self._game, action)
        if self._strict and not is_legal(self._game, action):
            raise refusal(self._game, action)

        tableau = np.empty(TABLEAU_CARDS, _INT64)
        mask = np.empty(ACTIONS, _INT8)
        reward, seen = kernel.step(self._game, action, self._table, self._reward, tableau, mask)
        observation, info = self._report(tableau, mask, seen)
        return observation, reward, self._over, False, info

    def _report(
        self, tableau: np.ndarray, mask: np.ndarray, seen: tuple[int, int, int, bool, bool]
    ) -> tuple[Observation, dict[str, Any]]:
        waste, stock, strokes, illegal, self._over = seen
        observation: Observation = {"stock": stock, "tableau": tableau}
        if self._count_cards:
            observation["unseen"] = self._game[UNSEEN:STOCK_LEFT].astype(_INT64)
        observation["waste"] = waste  # The keys are in the order of the space.
        info = {"action_mask": mask, "strokes": strokes, "illegal": illegal}
        if self._over:
            info["is_success"] = strokes == 0
        if self.render_mode == "human":
            self.render()
        return observation, info

    def action_masks(self) -> np.ndarray:
        """Return bool (8,): the legal actions, or all true once the game is over."""
        mask = np.empty(ACTIONS, _INT8)
        kernel.observe(self._game, np.empty(TABLEAU_CARDS, _INT64), mask)
        return mask.astype(bool)

    def set_starts(self, starts: Starts) -> None:
        """Replace the keyword `starts`, from the next game on."""
        self._dealer.set_starts(starts)

    def _boards_as_text(self) -> list[str]:
        return self._dealer.starts_as_text()

    def shuffle_stock(self, rng: np.random.Generator | int) -> None:
        """Reorder the undrawn cards.

        The new order depends on `rng` and the cards, not on the old order. A batch draws its orders
        in another way. The order that a seed gives is promised, so the two ways stay apart.
        """
        stock = self._game[STOCK : STOCK + self._game[STOCK_LEFT]]
        stock[:] = np.random.default_rng(rng).permutation(np.sort(stock))

    def board_text(self) -> str:
        """Return the position as a board file.

        The text shows the stock's order, so keep it from agents.
        """
        return self._board.to_text()

    def _over_row(self, game: np.ndarray) -> "GolfEnv":
        """Return a copy whose game is one row of a batch."""
        view = copy.copy(self)
        view._game = game
        return view

    @property
    def _board(self) -> Board:
        if self._game[kernel.WASTE] == 0:
            raise ResetNeeded("no game has been dealt; call reset() first")
        return Board.from_row(self._game)

    def render(self) -> Any:
        """Return text for "ansi", and uint8 (height, width, 3) for "rgb_array".

        For "human", draw in a window.
        """
        if self.render_mode is None:
            gymnasium.logger.warn("render() does nothing unless the env is made with a render_mode")
            return None
        return self._renderer.render(self._board)

    def close(self) -> None:
        self._renderer.close()

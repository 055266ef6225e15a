"""`GolfTabular-v0`: one small layout as a table of states and transitions, made by the kernel."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from golf_env import kernel
from golf_env.batch import Batch, Moved, each_observation
from golf_env.boards.board import Board
from golf_env.boards.sources import Source, to_board
from golf_env.cards import ACTIONS, COLUMNS, DEPTH, DRAW, FULL, RANK_BITS, RANKS, rank_of
from golf_env.drawing.renderer import Renderer
from golf_env.errors import InputError, check_whole
from golf_env.kernel import LEGAL, STOCK, STOCK_LEFT, TABLEAU, UNSEEN, WASTE
from golf_env.rules import ENV_REWARDS, ILLEGAL_REWARD
from golf_env.settings import RENDER_FPS, RENDER_MODES, PlainSpec, Settings, bad_action
from golf_env.variant import Variant

MAX_STATES = 100_000
# Perfect play wins 80% of the time. Playing a card whenever one plays wins 40% at best.
DEFAULT_BOARD = "Talon: 7D 7C 3D 7H 3C\nFoundations: 4C\n9H 3H 4H\n6S TS\n5H 4S\n8C\n:\n:\n:\n"

Outcome = tuple[float, int, float, bool]  # probability, next state, reward, terminated
_Move = tuple[int, int, float, int, float]  # state, action, probability, next state, reward


def _keys(games: np.ndarray) -> np.ndarray:
    """Number the positions of one layout by their heights, unseen ranks and waste."""
    heights = np.count_nonzero(games[:, TABLEAU:STOCK].reshape(-1, COLUMNS, DEPTH), axis=2)
    digits = (*heights.T, *games[:, UNSEEN:STOCK_LEFT].T, games[:, WASTE] & RANK_BITS)
    return np.ravel_multi_index(digits, (DEPTH + 1,) * COLUMNS + (5,) * RANKS + (RANKS + 1,))


def _branches(games: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return each branch's game, action, probability and row.

    In the row of a draw, the card to be drawn lies on top of the stock.
    """
    legal = np.unpackbits(games[:, LEGAL, None], axis=1, bitorder="little")
    ways = np.hstack([legal[:, :DRAW], games[:, UNSEEN:STOCK_LEFT] * legal[:, DRAW:]])
    parent, branch = np.nonzero(ways)
    rows = games[parent]
    draws = np.flatnonzero(branch >= DRAW)
    probability = np.ones(len(rows))
    probability[draws] = ways[parent, branch][draws] / rows[draws, STOCK_LEFT]

    rank = branch[draws] - DRAW + 1
    place = STOCK + (rows[draws, STOCK:WASTE] & RANK_BITS == rank[:, None]).argmax(axis=1)
    top = STOCK + rows[draws, STOCK_LEFT] - 1
    rows[draws, place], rows[draws, top] = rows[draws, top], rows[draws, place]
    return parent, np.minimum(branch, DRAW).astype(np.int64), probability, rows


def _explore(start: np.ndarray, settings: Settings) -> tuple[np.ndarray, list[_Move]]:
    """Return a row for each state, and the legal moves.

    A draw has a move for each rank that it can turn. Every move takes one card off the table, so
    the states fall into layers, each leading to the next.
    """
    table = kernel.table_of(settings.variant)
    reward = ENV_REWARDS.index(settings.reward)
    strict = False

    layers = [start]
    moves: list[_Move] = []
    count = 1
    while layers[-1][:, LEGAL].any():
        parent, actions, probability, rows = _branches(layers[-1])
        moved = Moved.blank(len(rows))
        kernel.move_batch(rows, actions, np.zeros(len(rows), bool), table, reward, strict, *moved)
        _, first, child = np.unique(_keys(rows), return_index=True, return_inverse=True)
        if count + len(first) > MAX_STATES:
            raise InputError(
                f"this board has more than {MAX_STATES:,} states, the limit of GolfTabular-v0; "
                "take one with fewer cards, such as those of golf_env.late_starts"
            )

        states = count - len(layers[-1]) + parent
        next_states = count + child
        parts = (states, actions, probability, next_states, moved.rewards)
        moves += zip(*(part.tolist() for part in parts), strict=True)
        layers.append(rows[first])
        count += len(first)
    return np.concatenate(layers), moves


class GolfTabularEnv(PlainSpec, gymnasium.Env[Any, Any]):
    """One small layout of `Golf-v0`, with its whole model, as in FrozenLake.

    The stock is in a random order.

    Observation: the state's number. A state is the columns' heights, the waste's rank and the
    unseen ranks. Games start in state 0, and a legal move always leads to a higher number.

    Actions and `info` are `Golf-v0`'s. An illegal action stays in its state and pays -1.

    Attributes:
        P: `P[state][action]` lists `(probability, next_state, reward, terminated)`. A finished game
            stays where it is, and pays nothing.
        initial_state_distrib: the chance of starting in each state.
        s: the current state.

    Args:
        board: a board's text or path, with at most 100,000 states; None for the default layout.
        rules, reward, forced_play, render_mode: as in `Golf-v0`, but the reward is "win" by
            default.
    """

    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        board: Source | None = None,
        *,
        rules: str = "standard",
        reward: str = "win",
        forced_play: bool = False,
        render_mode: str | None = None,
    ) -> None:
        variant = Variant(rules, forced_play)
        settings = Settings(variant, reward, count_cards=True, render_mode=render_mode)
        self._board = to_board(DEFAULT_BOARD if board is None else board, FULL)
        start = Batch.from_rows(self._board.to_row()[None], settings)
        if start.over()[0]:
            raise InputError("that board's game is already over")

        rows, moves = _explore(start.games, settings)
        self._states = Batch.from_rows(rows, settings)
        self._masks = self._states.masks().astype(np.int8)
        self._over: list[bool] = self._states.over().tolist()
        self._strokes: list[int] = self._states.strokes().tolist()
        self.P = self._table(moves)
        self.initial_state_distrib = np.zeros(len(rows))
        self.initial_state_distrib[0] = 1.0

        self.observation_space = gymnasium.spaces.Discrete(len(rows))
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.metadata = dict(self.metadata)  # Gymnasium's vector envs write to it
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode, FULL)
        self.s: int | None = None
        self._last_move = (0, DRAW)

    def _table(self, moves: list[_Move]) -> dict[int, dict[int, list[Outcome]]]:
        table: dict[int, dict[int, list[Outcome]]] = {}
        for state, (over, mask) in enumerate(zip(self._over, self._masks.tolist(), strict=True)):
            stay = (1.0, state, 0.0 if over else ILLEGAL_REWARD, over)
            table[state] = {
                action: [] if mask[action] and not over else [stay] for action in range(ACTIONS)
            }
        for state, action, chance, after, paid in moves:
            table[state][action].append((chance, after, paid, self._over[after]))
        return table

    def _boards_as_text(self) -> str:
        return self._board.to_text()

    def observation_of(self, state: int) -> dict[str, Any]:
        """Return the state's position as `Golf-v0` shows it with `count_cards=True`."""
        state = check_whole("state", state, 0, len(self.P) - 1)
        observations, _ = self._states.observe(np.array([state]))
        return each_observation(observations)[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        if options:
            raise InputError("GolfTabular-v0 takes no options; its layout is the keyword `board`")
        super().reset(seed=None if seed is None else check_whole("seed", seed, 0))
        self._last_move = (0, DRAW)
        return 0, self._arrive(0, 1.0, illegal=False)

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        try:
            action = range(ACTIONS).index(action.__index__())
        except (AttributeError, TypeError, ValueError):
            raise bad_action(action) from None
        state = self._state()
        if self._over[state]:
            raise ResetNeeded("the game is over; call reset() before step()")

        luck = self.np_random.random()
        for outcome in self.P[state][action]:
            luck -= outcome[0]
            if luck < 0:
                break
        probability, after, reward, terminated = outcome
        if after != state:
            self._last_move = (state, action)
        info = self._arrive(after, probability, illegal=after == state)
        return after, reward, terminated, False, info

    def _arrive(self, state: int, probability: float, illegal: bool) -> dict[str, Any]:
        self.s = state
        mask = self._masks[state].copy()
        strokes = self._strokes[state]
        info = {"action_mask": mask, "strokes": strokes, "illegal": illegal, "prob": probability}
        if self._over[state]:
            info["is_success"] = strokes == 0
        if self.render_mode == "human":
            self.render()
        return info

    def _state(self) -> int:
        if self.s is None:
            raise ResetNeeded("no game has been dealt; call reset() first")
        return self.s

    def action_masks(self) -> np.ndarray:
        """Return bool (8,): the legal actions, or all true once the game is over."""
        return self._masks[self._state()].astype(bool)

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("render() does nothing unless the env is made with a render_mode")
            return None
        board = self._states.board(self._state())
        before, action = self._last_move
        played = self._states.board(before).columns[action][-1] if action != DRAW else 0
        # A state knows no suits, but the picture should show the card that was just played.
        if rank_of(played) == rank_of(board.waste):
            board = Board(board.columns, played, board.stock)
        return self._renderer.render(board)

    def close(self) -> None:
        self._renderer.close()

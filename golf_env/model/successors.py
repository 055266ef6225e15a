"""`successors`: every way in which an action can turn out, as the kernel plays it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from golf_env import kernel
from golf_env.batch import Arrays, observed
from golf_env.cards import ACTIONS, DRAW, RANKS
from golf_env.errors import IllegalMoveError, InputError, check_array, check_choice
from golf_env.kernel import LEGAL, ROW_BYTES, STOCK, STOCK_LEFT, UNSEEN
from golf_env.model.limits import check_rows, checked_observations
from golf_env.rules import ENV_REWARDS
from golf_env.settings import stated
from golf_env.system.compiled import compiled, inlined


class Successors(NamedTuple):
    """A row for each way in which an action can turn out, sorted by `parent`."""

    parent: np.ndarray  # int64 (m,): the row of `obs`
    probability: np.ndarray  # (m,): the chances of one parent add up to 1
    observations: Arrays
    masks: np.ndarray  # int8 (m, 8), all ones where the game is over
    rewards: np.ndarray
    terminated: np.ndarray


def successors(
    obs: Mapping[str, Any],
    actions: Any,
    reward: str | None = None,
    *,
    env: Any = None,
    rules: str | None = None,
    forced_play: bool | None = None,
    size: str | None = None,
) -> Successors:
    """Return every way in which each action can turn out, for one observation or a batch.

    Playing a card has one successor. A draw has one for each rank in the stock, so it needs
    `unseen`. One action may stand for a whole batch. An illegal action is refused. The rewards are
    those of `env`, unless `reward` names another. With neither, they are those of "strokes".

        out = golf_env.successors(obs, 7, env=env)
        chance_of_ending = out.probability @ out.terminated
    """
    if reward is None:
        reward = stated(env, reward=None).get("reward", "strokes")
    check_choice("reward", reward, ENV_REWARDS)
    game = stated(env, rules=rules, forced_play=forced_play, size=size)
    seen, variant, batch = checked_observations(obs, game)
    actions = _checked_actions(actions, batch)
    count_cards = "unseen" in obs
    if not count_cards:
        seen.unseen[:, 0] = seen.stock  # Aces fill the stock, and none of them is drawn.

    games = seen.to_rows()
    table = kernel.table_of(variant)
    count, wrong = _count_ways(games, actions, table)
    if wrong >= 0:
        allowed = [action for action in range(ACTIONS) if games[wrong, LEGAL] >> action & 1]
        why = f"the legal actions are {allowed}" if allowed else "the game is over"
        where = f"observation {wrong}: " if batch else ""
        raise IllegalMoveError(f"{where}action {actions[wrong]} is illegal; {why}")
    if not count_cards and DRAW in actions.tolist():
        raise InputError(
            "a draw needs 'unseen' in the observation: make the env with count_cards=True"
        )
    check_rows(count)

    reward_index = ENV_REWARDS.index(reward)
    parent, chances, after, rewards, ended = _play_ways(games, actions, table, reward_index, count)
    observations, info = observed(after, count_cards)
    return Successors(parent, chances, observations, info["action_mask"], rewards, ended)


def _checked_actions(given: Any, batch: tuple[int, ...]) -> np.ndarray:
    actions = check_array("the actions", given)
    if actions.shape not in ((), batch) or (actions.size and actions.dtype.kind not in "iu"):
        raise InputError(
            "expected one whole-number action, or one for each observation, "
            f"of shape {batch}, not {actions.dtype} of shape {actions.shape}"
        )
    each = np.empty(batch or (1,), np.int64)
    each[:] = actions
    return each


@inlined
def _count_ways(games: np.ndarray, actions: np.ndarray, table: np.ndarray) -> tuple[int, int]:
    """Begin the games, and return the count of their outcomes.

    Also return the first game whose action is illegal, or -1 if there is none.
    """
    count = 0
    for index in range(len(games)):
        kernel.begin(games[index], table)
        if not (0 <= actions[index] < ACTIONS and games[index, LEGAL] >> actions[index] & 1):
            return count, index
        ranks = 0
        for rank in range(RANKS):
            ranks += games[index, UNSEEN + rank] > 0
        count += ranks if actions[index] == DRAW else 1
    return count, -1


@compiled
def _play_ways(
    games: np.ndarray, actions: np.ndarray, table: np.ndarray, reward: int, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return each outcome's parent, chance, game and reward, and whether the game has ended.

    A draw overwrites the stock's top card, so those games can be observed, but not played on.
    """
    parent = np.empty(count, np.int64)
    chances = np.ones(count)
    after = np.empty((count, ROW_BYTES), np.uint8)
    rewards = np.empty(count)
    ended = np.empty(count, np.bool_)

    row = 0
    for index in range(len(games)):
        draws = actions[index] == DRAW
        left = games[index, STOCK_LEFT]
        for rank in range(RANKS if draws else 1):
            if draws and not games[index, UNSEEN + rank]:
                continue
            for place in range(games.shape[1]):
                after[row, place] = games[index, place]
            if draws:
                after[row, STOCK + left - 1] = rank + 1
                chances[row] = games[index, UNSEEN + rank] / left
            rewards[row] = kernel.move(after[row], actions[index], table, reward)
            parent[row] = index
            ended[row] = after[row, LEGAL] == 0
            row += 1
    return parent, chances, after, rewards, ended

"""Review a game: what each move gave away, against exact play with the stock hidden."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from golf_agents.evaluation.games import Games
from golf_agents.evaluation.values.blocks import Block
from golf_agents.players.playing import replay
from golf_agents.solvers.hidden.run import OnProgress
from golf_agents.solvers.hidden.solve import OBJECTIVES, rounded_value
from golf_env.boards.board import Board
from golf_env.errors import check_choice
from golf_env.variant import Variant


class Verdict(NamedTuple):
    board: Board  # before the move
    action: int
    legal: bool
    best_action: int
    value: float  # of the board: the win chance, or the expected strokes
    given_away: float  # never negative


def review_game(
    board: Board,
    actions: Sequence[int],
    variant: Variant,
    objective: str = "win",
    jobs: int = 1,
    progress: OnProgress | None = None,
) -> list[Verdict]:
    """Judge each of the actions, which need not finish the game.

    An exception from `progress` stops the review.
    """
    check_choice("objective", objective, OBJECTIVES)
    record = np.array(actions, np.int8).reshape(-1, 1)
    block = Block(Games([board], 0, variant.shape), [record], variant, objective)
    (scored,) = block.score(block.replay(), jobs, progress)

    boards = list(replay(board, actions, variant))
    are_legal = scored.moves.are_legal().tolist()
    verdicts = []
    for move, action in enumerate(actions):
        loss = float(scored.given_away[move])
        is_best = are_legal[move] and not loss
        best_action = action if is_best else int(np.nanargmax(scored.scores[move]))
        value = rounded_value(scored.best[move], objective)
        verdicts.append(Verdict(boards[move], action, are_legal[move], best_action, value, loss))
    return verdicts

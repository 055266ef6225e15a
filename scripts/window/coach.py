"""Advice during a game: a hint with its reasons, and answers that peek at the stock's order."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from golf_agents import load, solve
from golf_agents.players.expert import ExpertAgent
from golf_agents.solvers.hidden.solve import TIE
from golf_env.boards.board import Board
from golf_env.cards import ACTIONS, DRAW, RANK_NAMES, rank_of
from golf_scripts.window.game import Deal, Game
from golf_scripts.window.wording import chance, count, move_in_words

_HINT_BUDGET = 400
_PEEKED = "This peeked at the stock's order, and counts as help."


class Advice(NamedTuple):
    text: str
    # The moves to mark on the table, up to the next draw.
    moves: tuple[int, ...] = ()
    # A whole winning line, which stays on show while the player follows it.
    line: tuple[int, ...] = ()


# A question is asked of a deal, and of the game's boards so far.
Question = Callable[[Deal, Sequence[Board]], Advice]


def hint(deal: Deal, boards: Sequence[Board]) -> Advice:
    """The expert's move. The expert is given only what the player sees."""
    board = boards[-1]
    expert = load("built-in:expert", budget=_HINT_BUDGET, **deal.variant.as_keywords())
    assert isinstance(expert, ExpertAgent)
    chances, exact = expert.assess(board.observe())

    game = Game(deal._replace(board=board))
    while DRAW not in game.actions and not game.over:
        observation = game.board.observe().at(None).as_dict()
        masks = np.array([game.mask])
        game.move(int(expert.act(observation, masks)[0]))

    action = game.actions[0]
    text = f"Hint: {move_in_words(board, action)}."
    run = [move for move in game.actions if move != DRAW]
    if len(run) > 1:
        after_plays = game.boards[1 : len(run) + 1]
        ranks = " ".join(RANK_NAMES[rank_of(later.waste)] for later in after_plays)
        text += f" It begins the run {ranks}."
    elif run:
        text += " The run stops there."

    marked = tuple(run or game.actions)
    return Advice(f"{text}\n{_odds(board, action, chances, exact)}", marked)


def _odds(board: Board, action: int, by_action: np.ndarray, exact: bool) -> str:
    if exact and not by_action.max():
        return (
            "Exact win chance 0%: no order of the stock wins from here, "
            "so this aims for fewer strokes."
        )

    def odds(move: int) -> str:
        return chance(float(by_action[move]), 1)

    text = f"{'Exact' if exact else 'Estimated'} win chance {odds(action)}."
    others = [move for move in range(ACTIONS) if move != action and by_action[move] >= 0]
    if not others:
        return f"{text} It is the only move."

    other = max(others, key=lambda move: by_action[move])
    looks_better = by_action[other] * TIE > by_action[action]  # estimates can disagree
    rank = "Also good" if looks_better else "Next best"
    return f"{text} {rank}, at {odds(other)}: {move_in_words(board, other)}."


def can_be_won(deal: Deal, boards: Sequence[Board]) -> Advice:
    advice = winning_line(deal, boards)
    yes = Advice(f"Yes, this game can still be won. L shows a winning line.\n{_PEEKED}")
    return yes if advice.line else advice


def winning_line(deal: Deal, boards: Sequence[Board]) -> Advice:
    solution = solve(boards[-1], **deal.variant.as_keywords())
    return following(solution.actions) if solution.winnable else _lost(deal, boards)


def following(line: tuple[int, ...]) -> Advice:
    keys = " ".join("D" if action == DRAW else str(action + 1) for action in line)
    # Mark the plays before the next draw, or the draw itself if it comes first.
    moves = line[: max(line.index(DRAW), 1)] if DRAW in line else line
    return Advice(f"A winning line, by column, with D for a draw. {_PEEKED}\n{keys}", moves, line)


def _lost(deal: Deal, boards: Sequence[Board]) -> Advice:
    def strokes(board: Board) -> int:
        return solve(board, **deal.variant.as_keywords()).min_strokes

    # No move lowers the fewest strokes, so the boards that could be won all come first.
    winnable = bisect_left(boards, 1, key=strokes)
    moves = count(len(boards) - winnable, "move")
    past = f"It could have been won {moves} ago." if winnable else "It could never have been won."
    best = count(strokes(boards[-1]), "stroke")
    return Advice(f"No, this game cannot be won: the best finish is {best}. {past}\n{_PEEKED}")

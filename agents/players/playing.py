"""Play games through, and go over them again. Every command that has an agent play does it here."""

from collections.abc import Iterable, Iterator

import numpy as np

from golf_agents.agent import FORFEIT, Agent, BatchAgent, checked_actions, takes_game_ids
from golf_agents.players.origin import origin_of
from golf_agents.tally import Tally, current_tally
from golf_env.batch import Batch
from golf_env.boards.board import Board
from golf_env.cards import DRAW, card_name
from golf_env.settings import Settings
from golf_env.variant import Variant

OUTCOME = np.dtype([("strokes", "u1"), ("draws", "u1"), ("illegal_moves", "<u2")])
OVER = -2  # in place of an action, once a game has ended


def _ask(
    agent: Agent, name: str, batch: Batch, asked: np.ndarray, ids: np.ndarray | None, tally: Tally
) -> np.ndarray:
    """Return the actions for the games that the indices `asked` pick."""
    is_fixed = getattr(agent, "fixed_batch", False)
    shown = slice(None) if is_fixed else asked
    used = asked if is_fixed else slice(None)
    observations, info = batch.observe(shown)
    mask = info["action_mask"].view(bool)
    games = {} if ids is None else {"games": ids[shown].copy()}

    token = current_tally.set(tally)
    try:
        with tally.naming_transcripts():
            return checked_actions(agent, name, observations, mask, used, **games)
    finally:
        current_tally.reset(token)


def play_games(
    agent: Agent, name: str, rows: np.ndarray, settings: Settings, tally: Tally | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Play games from `Board.to_row` rows.

    Return each game's OUTCOME, and the actions that the env took, as int8 (moves, games). The env
    ends a game after 100 illegal moves in a row, so this function always returns.
    """
    batch = Batch.from_rows(rows, settings)
    tally = tally or Tally(settings.variant)
    # The ids are random, so that they say nothing of the deals, and no two processes give out the
    # same id.
    ids = np.random.default_rng().integers(2**63, size=len(rows)) if takes_game_ids(agent) else None
    repeats_itself = isinstance(agent, BatchAgent) and agent.repeats_itself
    gets_stuck = repeats_itself and settings.illegal != "first"
    outcomes = np.zeros(len(rows), OUTCOME)
    first_stocks = batch.stocks()

    actions = np.zeros(len(rows), np.int8)
    over = batch.over()
    moves: list[np.ndarray] = []
    errors: list[np.ndarray] = []
    while not over.all():
        is_asked = ~over
        if gets_stuck:  # after an illegal move, it would only make the same move again
            is_asked = is_asked & ~batch.erred()
        asked = np.flatnonzero(is_asked)
        actions = np.where(over, OVER, actions)
        if len(asked):
            actions[asked] = _ask(agent, name, batch, asked, ids, tally)
        if notes := tally.take(batch, asked):
            taken_back = np.array([note.illegal for note in notes], np.uint16)
            outcomes["illegal_moves"][asked] += taken_back
        moves.append(batch.as_taken(actions))
        batch.move(actions.clip(0), idle=actions < 0)
        errors.append(batch.erred() & (actions >= 0))
        over = batch.over() | (actions < 0)

    record = np.array(moves, np.int8).reshape(-1, len(rows))
    outcomes["strokes"] = batch.strokes()
    outcomes["draws"] = first_stocks - batch.stocks()
    outcomes["illegal_moves"] += np.sum(errors, axis=0, dtype=np.uint16)
    tally.counts["forfeits"] += int((record == FORFEIT).sum())
    return outcomes, record


def play_one_move(
    agent: Agent, name: str, rows: np.ndarray, settings: Settings, tally: Tally
) -> tuple[np.ndarray, np.ndarray]:
    """Like `play_games`, but stop at the agent's first answers.

    The tally gets the agent's replies.
    """
    batch = Batch.from_rows(rows, settings)
    everyone = np.arange(len(rows))
    actions = _ask(agent, name, batch, everyone, None, tally)
    tally.replies = [note.reply for note in tally.take(batch, everyone)] or [None] * len(rows)

    outcomes = np.zeros(len(rows), OUTCOME)
    outcomes["illegal_moves"] = (actions != FORFEIT) & ~batch.masks()[everyone, actions]
    return outcomes, batch.as_taken(actions)[None]


def warm_up(agent: Agent) -> None:
    """Compile or load now, so that no game waits for it.

    Other people's agents get no trial moves.
    """
    if isinstance(agent, BatchAgent):
        agent.get_ready()
    one_card = Board(((4,), (), (), (), (), (), ()), 5, ())
    batch = Batch.from_rows(one_card.to_row()[None], Settings(Variant()))
    batch.move(batch.as_taken(batch.masks().argmax(axis=1)), idle=batch.over())


def play_board(agent: Agent, name: str, board: Board, variant: Variant) -> list[int]:
    settings = Settings(variant, count_cards=True, illegal=origin_of(agent).illegal)
    _, actions = play_games(agent, name, board.to_row()[None], settings)
    return actions[:, 0].tolist()


def replay(board: Board, actions: Iterable[int], variant: Variant) -> Iterator[Board]:
    """Yield the board before each action, and then the last board."""
    batch = Batch.from_rows(board.to_row()[None], Settings(variant))
    yield board
    for action in actions:
        batch.move([max(action, 0)], idle=np.array([action == FORFEIT]))
        yield batch.board(0)


def describe_move(board: Board, action: int) -> str:
    if action in (DRAW, FORFEIT):
        return "draw" if action == DRAW else "forfeit"
    column = board.columns[action]
    return f"play {card_name(column[-1]) if column else 'nothing'} (column {action})"

"""What each skill had at stake on each layout, and how much of that an agent lost.

Here `best` is the value of the best action, and `card` is the value of the best card to play.
`mean_card` is the mean over the cards that can be played, and `own` is the value of the agent's
move:

    which card     loses `card - own` if it played             of a stake of `card - mean_card`
    when to stop   loses `best - card` if it played,           of a stake of `best - card`, wherever
                   and `best - own` if it drew                 a card could be played
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from golf_agents.evaluation.played import SKILL_SUMS, Played, Setup
from golf_agents.evaluation.skills.twins import twin_sums
from golf_agents.evaluation.values.blocks import Block, blocks_of
from golf_agents.evaluation.values.moves import Moves, ScoredMoves, gap
from golf_agents.jobs.workers import Workers
from golf_agents.solvers.hidden.many import Sweeps, do_sweeps
from golf_agents.solvers.hidden.run import OnProgress
from golf_env.cards import DRAW


def layout_sums(scored: ScoredMoves) -> np.ndarray:
    """Return the SKILL_SUMS of each layout."""
    moves = scored.moves
    cards = np.asfortranarray(scored.scores[:, :DRAW])
    card = np.fmax.reduce(cards, axis=1)
    playable = np.count_nonzero(~np.isnan(cards), axis=1)
    mean_card = np.nansum(cards, axis=1) / np.maximum(playable, 1)
    is_legal = moves.are_legal()
    has_played = is_legal & (moves.actions != DRAW)
    holding_back = gap(scored.best, card)

    by_move = {
        "card_loss": gap(card, scored.own) * has_played,
        "card_stake": gap(card, mean_card) * has_played,
        "stop_loss": np.where(has_played, holding_back, scored.given_away) * is_legal,
        "stop_stake": holding_back * is_legal,
        "forfeit_loss": scored.given_away * moves.forfeits,
        "forfeits": moves.forfeits,
    }

    sums = np.zeros(len(scored.games.deals), SKILL_SUMS)
    for name, amounts in by_move.items():
        sums[name] = np.bincount(scored.layouts, amounts, len(sums))
    sums["optimum"] = scored.best_by_layout()
    sums["twin_score"], sums["twin_weight"] = twin_sums(scored)
    return sums


def with_skill_sums(
    players: Sequence[Played], setup: Setup, workers: Workers, progress: OnProgress
) -> list[Played]:
    """Score the players' moves a block at a time, so that only the sums have to be kept."""
    if not players:
        return []
    blocks = blocks_of(players, setup.games, setup.settings.variant, "win")
    sweeps = [
        Sweeps(f"block {number}", partial(_sums_of, block), block.memory_bound())
        for number, block in enumerate(blocks, 1)
    ]
    by_player = zip(*do_sweeps(sweeps, workers, None, progress), strict=True)
    return [
        replace(player, skill_sums=np.concatenate(sums))
        for player, sums in zip(players, by_player, strict=True)
    ]


def _sums_of(block: Block, threads: int, progress: OnProgress | None) -> list[np.ndarray]:
    telling = [_telling(moves, block.games.per_deal) for moves in block.replay()]
    return [layout_sums(scored) for scored in block.score(telling, threads, progress)]


def _telling(moves: Moves, shuffles: int) -> Moves:
    """Leave out the forced moves, which add to no sum. A layout's first move shows its optimum."""
    is_opening = np.diff(moves.games // shuffles, prepend=-1) != 0
    return moves.at(np.flatnonzero(moves.have_choice() | moves.forfeits | is_opening))

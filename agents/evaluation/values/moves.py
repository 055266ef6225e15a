"""The moves of some games, a row for each, and their exact scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from golf_agents.agent import FORFEIT
from golf_agents.evaluation.games import Games
from golf_agents.players.playing import OVER
from golf_agents.solvers.hidden.solve import SCORES, TIE
from golf_env.batch import Batch
from golf_env.cards import COLUMNS, DEPTH, RANKS, STOCK_CARDS
from golf_env.observations import Observations
from golf_env.settings import Settings
from golf_env.variant import Variant

_HEIGHT_UNITS = (DEPTH + 1) ** np.arange(COLUMNS, dtype=np.int64)
_TABLEAUS = (DEPTH + 1) ** COLUMNS  # how many tableaus one layout can come to


class Moves(NamedTuple):
    """The moves of one game after another, in the order in which they were played."""

    seen: Observations
    masks: np.ndarray  # bool (n, 8)
    actions: np.ndarray  # int8 (n,)
    games: np.ndarray  # (n,) the index of each move's game
    forfeits: np.ndarray  # bool (n,): whether it gives up, or is illegal and its game's last

    @classmethod
    def replayed(cls, rows: np.ndarray, record: np.ndarray, variant: Variant) -> "Moves":
        """Replay the games that `play_games` began from `rows`.

        `record` has their actions, as (moves, games).
        """
        is_move = record.T != OVER
        actions = record.T[is_move]
        games = np.repeat(np.arange(len(rows)), is_move.sum(axis=1))
        seen, masks = Batch.from_rows(rows, Settings(variant)).replay(actions, games)
        is_last = np.diff(games, append=-1) != 0
        return cls(seen, masks, actions, games, is_last & ~_are_legal(actions, masks))

    @classmethod
    def concatenate(cls, parts: "list[Moves]") -> "Moves":
        seen, *others = zip(*parts, strict=True)
        return cls(Observations.concatenate(seen), *map(np.concatenate, others))

    def at(self, rows: np.ndarray) -> "Moves":
        seen = Observations(*(part.take(rows, axis=0) for part in self.seen))
        return Moves(seen, *(part.take(rows, axis=0) for part in self[1:]))

    def are_legal(self) -> np.ndarray:
        return _are_legal(self.actions, self.masks)

    def have_choice(self) -> np.ndarray:
        return self.masks.view(np.uint8) @ np.ones(self.masks.shape[1], np.uint8) > 1

    def views(self, shuffles: int) -> np.ndarray:
        """Number what lay face up at each move: its layout, tableau, waste and size of stock."""
        tableaus = self.games // shuffles * _TABLEAUS + self.seen.heights() @ _HEIGHT_UNITS
        return (tableaus * RANKS + self.seen.waste - 1) * (STOCK_CARDS + 1) + self.seen.stock


def _are_legal(actions: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return masks[np.arange(len(actions)), actions] & (actions != FORFEIT)


def gap(better: np.ndarray, worse: np.ndarray) -> np.ndarray:
    """Subtract one score from another. It is 0 where the two tie, or either is NaN."""
    return np.where(worse < better * TIE, better - worse, 0.0)


@dataclass(frozen=True, eq=False)
class ScoredMoves:
    """One agent's moves in some games. They include the first move of each layout."""

    games: Games
    moves: Moves
    scores: np.ndarray  # (n, 8) the solver's, in which more is always better; NaN where illegal
    objective: str

    @classmethod
    def joined(cls, games: Games, parts: Sequence["ScoredMoves"]) -> "ScoredMoves":
        """Join the parts that make up these games."""
        renumbered = []
        earlier_games = 0
        for part in parts:
            renumbered.append(part.moves._replace(games=part.moves.games + earlier_games))
            earlier_games += len(part.games)
        scores = np.concatenate([part.scores for part in parts])
        return cls(games, Moves.concatenate(renumbered), scores, parts[0].objective)

    @cached_property
    def layouts(self) -> np.ndarray:
        """The index of each move's deal."""
        return self.moves.games // self.games.per_deal

    @cached_property
    def best(self) -> np.ndarray:
        return np.fmax.reduce(np.asfortranarray(self.scores), axis=1)

    @cached_property
    def own(self) -> np.ndarray:
        """The score of the agent's move. It is NaN for an illegal move that does not forfeit."""
        own = self.scores[np.arange(len(self.scores)), self.moves.actions]
        forfeited = self.moves.seen.tableau[self.moves.forfeits]
        own[self.moves.forfeits] = SCORES[self.objective][np.count_nonzero(forfeited, axis=(1, 2))]
        return own

    @cached_property
    def given_away(self) -> np.ndarray:
        """An illegal move changes nothing and costs nothing, unless it forfeits the game."""
        return gap(self.best, self.own)

    def worst_by_layout(self) -> np.ndarray:
        """The score of each layout if no card is played."""
        return SCORES[self.objective][self.games.cards()[:: self.games.per_deal]]

    def best_by_layout(self) -> np.ndarray:
        """The score of each layout under perfect play."""
        scores = self.worst_by_layout()  # which stands for a board that has no move
        openings = np.flatnonzero(np.diff(self.layouts, prepend=-1))
        scores[self.layouts[openings]] = self.best[openings]
        return scores

"""Cut agents' games into blocks of layouts, and score all the moves on a layout with one sweep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from golf_agents.evaluation.games import Games
from golf_agents.evaluation.played import Played
from golf_agents.evaluation.values.moves import Moves, ScoredMoves
from golf_agents.players.playing import OVER
from golf_agents.solvers.hidden.many import SMALL_BYTES, SMALL_PER_TASK
from golf_agents.solvers.hidden.run import OnProgress, memory_bound
from golf_agents.solvers.hidden.solve import SCORES, score_groups
from golf_env.cards import RANKS, SUITS
from golf_env.variant import Variant

_GAMES_A_BLOCK = 2000  # unless one layout has more
_STOCK_UNITS = (SUITS + 1) ** np.arange(RANKS, dtype=np.int64)
_STOCKS = (SUITS + 1) ** RANKS  # an int64 holds this many for each view of up to 122 layouts


@dataclass(frozen=True, eq=False)
class Block:
    """A few layouts, and what each agent did on them."""

    games: Games
    records: list[np.ndarray]  # int8 (moves, games) for each agent
    variant: Variant
    objective: str

    def memory_bound(self) -> int:
        return int(memory_bound(self.games.starts()).max())

    def replay(self) -> list[Moves]:
        rows = self.games.rows()
        return [Moves.replayed(rows, record, self.variant) for record in self.records]

    def score(
        self, each_agents: list[Moves], threads: int, progress: OnProgress | None
    ) -> list[ScoredMoves]:
        """Score some or all of the moves that `replay` gave."""
        scores = self._scores(Moves.concatenate(each_agents), threads, progress)
        ends = np.cumsum([len(moves.actions) for moves in each_agents])
        return [
            ScoredMoves(self.games, moves, own, self.objective)
            for moves, own in zip(each_agents, np.split(scores, ends[:-1]), strict=True)
        ]

    def _scores(self, moves: Moves, threads: int, progress: OnProgress | None) -> np.ndarray:
        if not len(moves.actions):
            return np.empty(moves.masks.shape)
        shuffles = self.games.per_deal
        positions = moves.views(shuffles) * _STOCKS + moves.seen.unseen @ _STOCK_UNITS
        _, rows, places = np.unique(positions, return_index=True, return_inverse=True)
        distinct = moves.at(rows)
        scores = score_groups(
            self.games.starts(),
            distinct.seen,
            distinct.games // shuffles,
            self.variant,
            SCORES[self.objective],
            threads,
            progress,
        )
        # The sweep's scores are no more precise than float32, which is what a results file keeps.
        scores = scores.astype(np.float32).astype(float)
        return np.where(distinct.masks, scores, np.nan).take(places, axis=0)


def blocks_of(
    players: Sequence[Played], games: Games, variant: Variant, objective: str
) -> Iterator[Block]:
    """A layout that takes long to solve gets a block of its own."""
    is_large = memory_bound(games.starts()).max() >= SMALL_BYTES
    small_layouts = max(1, min(SMALL_PER_TASK, _GAMES_A_BLOCK // games.per_deal))
    step = 1 if is_large else small_layouts
    each_players = [_recut(player.actions, step * games.per_deal) for player in players]
    for first, *records in zip(range(0, len(games.deals), step), *each_players, strict=True):
        yield Block(games.part(slice(first, first + step)), records, variant, objective)


def _recut(records: list[np.ndarray], width: int) -> Iterator[np.ndarray]:
    """Yield the same games as records of that many games each, of which the last may have fewer."""
    waiting: list[np.ndarray] = []
    room = width
    for record in records:
        while record.shape[1] >= room:
            yield _side_by_side([*waiting, record[:, :room]])
            record = record[:, room:]
            waiting = []
            room = width
        waiting.append(record)
        room -= record.shape[1]
    if room < width:
        yield _side_by_side(waiting)


def _side_by_side(records: list[np.ndarray]) -> np.ndarray:
    longest = max(map(len, records))
    padded = [
        np.pad(record, ((0, longest - len(record)), (0, 0)), constant_values=OVER)
        for record in records
    ]
    return np.hstack(padded)

"""An agent's reviewed games: the answer key to each move, and where its loss lies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from golf_agents.evaluation.benchmark.rows import Row
from golf_agents.evaluation.estimates.intervals import Estimate, interval, pooled, variance_of_mean
from golf_agents.evaluation.games import Games
from golf_agents.evaluation.played import Played, Setup
from golf_agents.evaluation.skills.scores import Skills, score_skills
from golf_agents.evaluation.skills.sums import layout_sums
from golf_agents.evaluation.values.moves import ScoredMoves
from golf_agents.players.playing import replay
from golf_agents.solvers.hidden.solve import TIE, as_value
from golf_env.boards.board import Board
from golf_env.cards import DRAW
from golf_env.observations import position_keys
from golf_env.variant import Variant

KINDS = ("played too far", "stopped too soon", "another line", "illegal moves")
_TOO_FAR, _TOO_SOON, _OTHER_LINE, _FORFEIT = range(len(KINDS))
_FIGURES = (
    "optimum",
    "mean_given_away",
    "mean_given_away_interval",
    "percent_of_optimal",
    "percent_of_optimal_interval",
    "given_away_by_stock",
    "given_away_by_kind",
)


class Mistake(NamedTuple):
    deal: int | Board
    board: Board  # before the move
    action: int
    best_action: int
    action_values: list[float]
    given_away: float
    kind: str
    times: int  # that the agent made this move in this position


@dataclass(frozen=True, eq=False, repr=False)
class Reviewed:
    agent: str
    rules: str
    forced_play: bool
    size: str
    count_cards: bool  # whether the agent had `unseen`; the rows always have it
    objective: str
    seed: int
    deals: Sequence[int | Board]
    shuffles: int
    seconds_per_game: float  # of CPU time, to play
    checksum: str | None
    warnings: tuple[str, ...]  # each reads on from the agent's name
    illegal_moves: int
    replaced_moves: int  # of the illegal moves; the rows have the moves that were made instead
    # These are for a language model, whose `illegal_moves` are its illegal replies. But any agent
    # may have forfeits.
    prompt_version: int | None
    replies: int | None
    unreadable_replies: int | None
    forfeits: int | None
    _scored: ScoredMoves = field(kw_only=True)
    _played: Played = field(kw_only=True)
    _setup: Setup = field(kw_only=True)

    def __repr__(self) -> str:
        loss = f"{self.mean_given_away:.4g} given away a game"
        return f"<Review of {self.agent!r}: {len(self):,} moves, {loss}>"

    def __len__(self) -> int:
        return len(self._scored.scores)

    @property
    def variant(self) -> Variant:
        return Variant(self.rules, self.forced_play, self.size)

    @cached_property
    def observations(self) -> dict[str, np.ndarray]:
        return self._scored.moves.seen.as_dict()

    @property
    def masks(self) -> np.ndarray:
        return self._scored.moves.masks

    @cached_property
    def actions(self) -> np.ndarray:
        return self._scored.moves.actions.astype(np.int64)

    @property
    def games(self) -> np.ndarray:
        """The game of each row. Game `g` is on `deals[g // shuffles]`."""
        return self._scored.moves.games

    @cached_property
    def action_values(self) -> np.ndarray:
        """(n, 8): the value after each action, under the best play from there.

        It is NaN if the action is illegal.
        """
        return as_value(self._scored.scores, self.objective)

    @property
    def given_away(self) -> np.ndarray:
        """(n,): the best action's value less the chosen action's, as a loss.

        It is never negative.
        """
        return self._scored.given_away

    @property
    def optimum(self) -> float:
        """The mean value of the layouts under perfect play."""
        return float(as_value(self._best_score, self.objective))

    @property
    def mean_given_away(self) -> float:
        """What the agent gives away in a game.

        Its expectation is the gap between the optimum and the agent's own value.
        """
        return self._loss.value

    @property
    def mean_given_away_interval(self) -> tuple[float, float]:
        return self._loss.low, self._loss.high

    @property
    def percent_of_optimal(self) -> float | None:
        """The agent's win chance on these layouts, over the optimum.

        It is None if the objective is strokes, or if none of the layouts can be won.
        """
        return self._percent(self._loss.value) if self._has_percent else None

    @property
    def percent_of_optimal_interval(self) -> tuple[float, float] | None:
        if not self._has_percent:
            return None
        return self._percent(self._loss.high), self._percent(self._loss.low)

    @property
    def given_away_by_stock(self) -> list[float]:
        """`mean_given_away`, split by the cards that were in the stock, from 0 to the most."""
        return self._split(self._scored.moves.seen.stock, self.variant.shape.stock + 1)

    @property
    def given_away_by_kind(self) -> dict[str, float]:
        return dict(zip(KINDS, self._split(self._kinds, len(KINDS)), strict=True))

    @cached_property
    def skills(self) -> Skills:
        """Its scores on the three skills. Their intervals count the layouts as a sample."""
        played = replace(self._played, skill_sums=layout_sums(self._scored))
        return score_skills(Row(self.agent, [played]), self._setup, self.objective)

    def as_dict(self) -> dict[str, Any]:
        sizes = {"deals": len(self.deals), "games": self._game_count, "moves": len(self)}
        names = [*(part.name for part in fields(self) if not part.kw_only), *_FIGURES]
        figures = {name: getattr(self, name) for name in names}
        return figures | sizes | {"skills": self.skills.as_dict()}

    def mistakes(self) -> Iterator[Mistake]:
        """Yield each different mistake, the costliest first."""
        rows = np.flatnonzero(self.given_away)
        keys = position_keys(*self._scored.moves.seen.at(rows))
        _, positions = np.unique(keys, return_inverse=True)
        moves = np.column_stack([self.games[rows] // self.shuffles, positions, self.actions[rows]])
        _, first, times = np.unique(moves, axis=0, return_index=True, return_counts=True)

        for index in np.argsort(-self.given_away[rows[first]], kind="stable"):
            row = rows[first[index]]
            layout, shuffle = divmod(int(self.games[row]), self.shuffles)
            deal = self.deals[layout]
            earlier = self.actions[np.searchsorted(self.games, self.games[row]) : row]
            start = Board.from_row(Games([deal], self.shuffles, self.variant.shape).rows()[shuffle])
            *_, board = replay(start, earlier.tolist(), self.variant)
            yield Mistake(
                deal=deal,
                board=board,
                action=int(self.actions[row]),
                best_action=int(np.nanargmax(self._scored.scores[row])),
                action_values=self.action_values[row].tolist(),
                given_away=float(self.given_away[row]),
                kind=KINDS[self._kinds[row]],
                times=int(times[index]),
            )

    @property
    def _game_count(self) -> int:
        return len(self.deals) * self.shuffles

    @cached_property
    def _kinds(self) -> np.ndarray:
        is_draw_best = self._scored.scores[:, DRAW] >= self._scored.best * TIE
        cases = [self._scored.moves.forfeits, self.actions == DRAW, is_draw_best]
        return np.select(cases, [_FORFEIT, _TOO_SOON, _TOO_FAR], _OTHER_LINE)

    @cached_property
    def _best_score(self) -> float:
        return float(self._scored.best_by_layout().mean())

    @cached_property
    def _loss(self) -> Estimate:
        """The layouts are fixed, so only the games on each layout vary.

        One game on each layout cannot show how much they vary. The spread over layouts, which is
        wider, then stands in.
        """
        by_game = np.bincount(self.games, self.given_away, self._game_count)
        losses = by_game.reshape(-1, self.shuffles)
        samples = losses if self.shuffles > 1 else losses.T
        parts = [variance_of_mean(sample / len(samples)) for sample in samples]
        mean = float(losses.mean())
        ceiling = max(mean, self._best_score - float(self._scored.worst_by_layout().mean()))
        return interval(mean, [pooled(parts)], losses.ravel(), 0.0, ceiling)

    @property
    def _has_percent(self) -> bool:
        return self.objective == "win" and self.optimum > 0

    def _percent(self, loss: float) -> float:
        return 100 * max(0.0, 1 - loss / self.optimum)

    def _split(self, groups: np.ndarray, count: int) -> list[float]:
        return (np.bincount(groups, self.given_away, count) / self._game_count).tolist()

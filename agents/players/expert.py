"""The `expert` agent: learned values of chain ends, ordered by a relaxed game, and exact endgames.

It thinks in proportion to its *uncertainty*: what it expects to lose by trusting the values that it
has, given how close they are and how far they tend to be wrong. The uncertainty times the budget is
an allowance, which is counted in the solver's states.

While it plays for a win that is still possible, it solves the relaxed game if that fits in the
allowance. It then solves the close ends exactly, if that fits too. Without the relaxed game, it
looks one draw further for as long as that pays.

Its move depends on the observation and the budget alone. What it remembers only saves work.
"""

import math
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from golf_agents.agent import trial_position
from golf_agents.networks.value_net import STROKES_SCORE, WIN, ValueNet
from golf_agents.players.optimal import ChainEndAgent, EndMemory, cards_after
from golf_agents.solvers.hidden.solve import SCORES
from golf_agents.solvers.position import future_size
from golf_agents.solvers.relaxed import relaxed_chances
from golf_agents.storage.config import ExpertConfig
from golf_agents.storage.tensor_files import Tensors
from golf_env.errors import check_whole
from golf_env.model.chain_ends import ChainEnds
from golf_env.model.chains import FIRSTS_SHIFT, pack_taken, unpack_taken
from golf_env.observations import Observations
from golf_env.variant import Variant

DEFAULT_BUDGET = 25
_MAX_BUDGET = 10**9
_BYTES_PER_STATE = 5  # a float for each, and the sets of those that can be reached

# These numbers were chosen by the value that they gave away on seeded layouts, for the CPU time
# that they took.
#
# For each unit of budget, the states that the solver may take on:
_ALWAYS = 40_000  # however sure it is
_FOR_UNCERTAINTY = 1.2e7  # for a whole unit of uncertainty
_AT_MOST = 2_000_000  # however unsure it is

_ERROR = 0.3  # the error of the gap between two values near v, divided by v (1 - v)
_ERROR_LEFT = 0.85  # the share of the error that is left after each draw of search
_MARGIN = 1.2  # an end that is this many errors behind is given up
_MARGIN_GROWTH = 0.2  # the margin grows by this, times the logarithm of the budget
# How fast an end's part in the uncertainty falls, for each error that the end is behind.
_RIVAL_DECAY = 1.2
_CANDIDATES = 6  # at most this many ends are considered
_RELAXED_HEIGHTS = 14  # what a set of heights costs in the relaxed game, in states
# The ends are ordered by the product of two win chances, each raised to its power.
_RELAXED_POWER = 1.6
_NETWORK_POWER = 0.2
_FIRST_DRAW = 800_000  # what looking a draw past an end costs, in states
_NEXT_DRAW = 5.5  # how many times as much each further draw costs
_DRAW_SHARE = 0.35  # of the uncertainty that one more draw removes
_MAX_DRAWS = 4


def _error(best: Any, draws: int = 0) -> Any:
    return _ERROR * _ERROR_LEFT**draws * best * (1 - best) + 1e-9


def _parting(seen: Observations, ends: np.ndarray) -> tuple[Observations, np.ndarray]:
    """Return the position without the cards that all the ends take, and the ends from there."""
    shared = pack_taken(unpack_taken(ends).min(axis=0, keepdims=True))
    return seen._replace(tableau=cards_after(seen, shared)[0]), ends - shared


class ExpertAgent(ChainEndAgent):
    games_per_task = 250

    def __init__(
        self, weights: Tensors, config: ExpertConfig, variant: Variant, budget: int | None
    ) -> None:
        super().__init__(variant)
        self._weights = weights
        self._config = config
        if budget is None:
            budget = DEFAULT_BUDGET
        self.budget = check_whole("budget", budget, 0, _MAX_BUDGET)
        self.solver_bytes = _BYTES_PER_STATE * _AT_MOST * self.budget

        self._net = net = ValueNet(weights, config, variant)
        self._plays_to_win = config.reward == "win"
        self._scores = SCORES["win"] if self._plays_to_win else net.final @ net.blend
        self._margin = _MARGIN + _MARGIN_GROWTH * np.log1p(self.budget)

        self._for_reward = EndMemory(self._solve)
        self._relaxed = EndMemory(self._relax)
        self._searched = [
            EndMemory(partial(self._search, draws=draws + 1)) for draws in range(_MAX_DRAWS)
        ]

    def under(self, variant: Variant) -> "ExpertAgent":
        return ExpertAgent(self._weights, self._config, variant, self.budget)

    def warm_up(self) -> None:
        if self.budget:
            super().warm_up()
        self.choose(*trial_position())
        for think in (self._relax, partial(self._search, draws=1)):
            think(trial_position()[0].at(0), np.zeros(1, np.int64))

    def assess(self, seen: Observations) -> tuple[np.ndarray, bool]:
        """Return one position's win chance after each action, or -inf, and whether it is exact."""
        batch = seen.at(None)
        ends = ChainEnds.find(batch.tableau, batch.waste, self.variant)
        is_exact = future_size(seen.tableau, seen.unseen) <= _AT_MOST * self.budget / 2
        if is_exact:
            chances = self._for_win.lookup(seen, ends.nodes)
        else:
            chances = self._outputs(seen, ends.nodes, draws=2 if self.budget else 0)[:, WIN]
        return ends.best_by_action(batch, chances)[0], is_exact

    def score(self, observations: Observations, ends: ChainEnds) -> np.ndarray:
        outputs = self._net.of_ends(ends.tableau, observations.unseen[ends.position])
        starts = ends.starts()
        values = outputs @ self._net.blend
        if not self.budget:
            return values

        best = np.maximum.reduceat(values, starts)[ends.position]
        is_close = best - values <= self._margin * _error(best)
        first_moves = np.where(is_close, ends.nodes >> FIRSTS_SHIFT, -1)
        # Where one move suits all the close ends, the choice between them can wait.
        is_settled = np.bitwise_and.reduceat(first_moves, starts) != 0
        is_lost = (np.maximum.reduceat(outputs[:, WIN], starts) == 0) & self._plays_to_win

        stops = [*starts[1:].tolist(), len(values)]
        for index, own in enumerate(map(slice, starts.tolist(), stops)):
            seen = observations.at(index)
            nodes = ends.nodes[own]
            seeks_win = self._plays_to_win and not is_lost[index]
            if future_size(seen.tableau, seen.unseen) <= _ALWAYS * self.budget:
                values[own] = 0 if is_lost[index] else self._for_reward.lookup(seen, nodes)
                if not values[own].any():
                    values[own] = self._for_strokes.lookup(seen, nodes)
            elif seeks_win and self._relaxing_pays(seen, values[own]):
                reordered = self._reordered(seen, nodes, outputs[own])
                values[own] = self._refine(seen, nodes, reordered, is_lost=False, max_draws=0)
            elif not is_settled[index]:
                values[own] = self._refine(seen, nodes, values[own], is_lost[index], _MAX_DRAWS)
        return values

    def _allowance(self, values: np.ndarray, error: float) -> float:
        uncertainty = error * (np.exp(_RIVAL_DECAY * (values - values.max()) / error).sum() - 1)
        return self.budget * min(_FOR_UNCERTAINTY * uncertainty, _AT_MOST)

    def _relaxing_pays(self, seen: Observations, values: np.ndarray) -> bool:
        heights = math.prod((np.count_nonzero(seen.tableau, axis=1) + 1).tolist())
        return _RELAXED_HEIGHTS * heights <= self._allowance(values, _error(values.max()))

    def _reordered(self, seen: Observations, ends: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Return new values for the ends.

        The network sets the best win chance, and the relaxed game sets the others.
        """
        chances = outputs[:, WIN]
        weights = self._relaxed.lookup(seen, ends) ** _RELAXED_POWER * chances**_NETWORK_POWER
        if weights.any():
            chances = weights * (chances.max() / weights.max())
        return np.column_stack([chances, outputs[:, STROKES_SCORE]]) @ self._net.blend

    def _refine(
        self,
        seen: Observations,
        ends: np.ndarray,
        values: np.ndarray,
        is_lost: bool,
        max_draws: int,
    ) -> np.ndarray:
        """Return better values for the close ends, and zero for the others."""
        close = np.argsort(-values, kind="stable")[:_CANDIDATES]
        values = values[close]
        for draws in count():
            best = values.max()
            error = _error(best, draws)
            is_close = best - values <= self._margin * error
            close = close[is_close]
            values = values[is_close]
            if np.bitwise_and.reduce(ends[close] >> FIRSTS_SHIFT):
                break

            allowance = self._allowance(values, error)
            parting, _ = _parting(seen, ends[close])
            if not is_lost and future_size(parting.tableau, parting.unseen) <= allowance:
                exact = self._for_reward.lookup(seen, ends[close])
                if exact.any():
                    values = exact
                    break
                is_lost = True

            search_cost = len(close) * _FIRST_DRAW * _NEXT_DRAW**draws
            if draws == max_draws or search_cost > _DRAW_SHARE * allowance:
                break
            values = self._searched[draws].lookup(seen, ends[close])

        scores = np.zeros(len(ends))
        scores[close] = values
        return scores

    def _outputs(self, seen: Observations, ends: np.ndarray, draws: int) -> np.ndarray:
        tableaus = cards_after(seen, ends)
        unseen = np.tile(seen.unseen, (len(ends), 1))
        return self._net.look_ahead(tableaus, unseen, draws)

    def _search(self, seen: Observations, ends: np.ndarray, draws: int) -> list[float]:
        return (self._outputs(seen, ends, draws) @ self._net.blend).tolist()

    def _relax(self, seen: Observations, ends: np.ndarray) -> list[float]:
        return relaxed_chances(seen, self.variant, ends).tolist()

    def _solve(self, seen: Observations, ends: np.ndarray) -> list[float]:
        parting, rest = _parting(seen, ends)
        return self._score_exactly(self._scores, parting, rest)

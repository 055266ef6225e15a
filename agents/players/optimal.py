"""The `optimal` agent, and the memory of exact values that it shares with `expert`."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from golf_agents.agent import BatchAgent, trial_position
from golf_agents.jobs.workers import PROCESS_BYTES
from golf_agents.solvers.hidden.solve import SCORES, TIE, score_ends
from golf_env.cards import FULL
from golf_env.model.chain_ends import ChainEnds, cards_left
from golf_env.observations import Observations, position_keys
from golf_env.variant import Variant

_REMEMBERED = 200_000


def cards_after(seen: Observations, ends: np.ndarray) -> np.ndarray:
    return cards_left(seen.tableau[None], np.zeros(len(ends), np.int64), ends)


class EndMemory:
    """Scores of chain ends, kept by their cards so that each move of a chain finds them again."""

    def __init__(self, score: Callable[[Observations, np.ndarray], Iterable[float]]) -> None:
        self._score = score
        self._known: dict[bytes, float] = {}

    def lookup(self, seen: Observations, ends: np.ndarray) -> np.ndarray:
        tableaus = cards_after(seen, ends)
        unseen = seen.unseen[None].repeat(len(ends), axis=0)
        keys = position_keys(tableaus, unseen).tolist()
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        if new := [index for index, key in enumerate(keys) if key not in self._known]:
            new_keys = [keys[index] for index in new]
            scores = self._score(seen, ends[new])
            self._known.update(zip(new_keys, scores, strict=True))
        return np.array([self._known[key] for key in keys])


class ChainEndAgent(BatchAgent):
    """An agent that scores the chain ends, wherever it has a choice."""

    needs_unseen = True
    solver_bytes = np.inf
    variant: Variant

    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self._for_win = EndMemory(partial(self._score_exactly, SCORES["win"]))
        self._for_strokes = EndMemory(partial(self._score_exactly, SCORES["strokes"]))

    def _score_exactly(
        self, scores: np.ndarray, seen: Observations, ends: np.ndarray
    ) -> list[float]:
        return score_ends(seen, self.variant, scores, ends).tolist()

    def warm_up(self) -> None:
        seen = trial_position()[0].at(0)
        # With a limit on memory, the solver runs the code that it runs for large positions.
        for limit in (None, PROCESS_BYTES):
            score_ends(seen, self.variant, SCORES["win"], np.zeros(1, np.int64), max_memory=limit)
        self.choose(*trial_position())

    def choose(self, observations: Observations, mask: np.ndarray) -> np.ndarray:
        """Take the legal action toward the best end.

        Among actions that tie, take the leftmost column, and a draw last.
        """
        actions = mask.argmax(axis=1)
        has_choice = mask.sum(axis=1) > 1
        if has_choice.any():
            seen = observations.at(has_choice)
            ends = ChainEnds.find(seen.tableau, seen.waste, self.variant)
            by_action = ends.best_by_action(seen, self.score(seen, ends))
            # The mask has the last word: every legal action scores above every illegal one.
            by_action = np.where(mask[has_choice], by_action.clip(min=-1), -2)
            best = by_action.max(axis=1, keepdims=True)
            actions[has_choice] = np.argmax(by_action >= np.minimum(best, best * TIE), axis=1)
        return actions

    def score(self, observations: Observations, ends: ChainEnds) -> np.ndarray:
        """Return a score of at least 0 for each end."""
        raise NotImplementedError


class OptimalAgent(ChainEndAgent):
    """Plays for the best win chance.

    Once no win is possible, it plays for the fewest expected strokes.
    """

    @property
    def games_per_task(self) -> int:
        return 1 if self.variant.shape == FULL else 100

    def under(self, variant: Variant) -> "OptimalAgent":
        return OptimalAgent(variant)

    def score(self, observations: Observations, ends: ChainEnds) -> np.ndarray:
        scores = []
        for index, nodes in enumerate(np.split(ends.nodes, ends.starts()[1:])):
            seen = observations.at(index)
            chances = self._for_win.lookup(seen, nodes)
            scores.append(chances if chances.any() else self._for_strokes.lookup(seen, nodes))
        return np.concatenate(scores)

"""Expectimax, which improves any value function at play time. Run this file, or in its folder:

golf benchmark expectimax:Expectimax --size small
"""

from collections.abc import Callable

import numpy as np

import golf_agents
import golf_env

DRAW = 7


def blend_if_it_ended(obs: dict) -> np.ndarray:
    """The blend reward for ending here.

    That is exact for a finished game, and a crude value for other games.
    """
    strokes = np.count_nonzero(obs["tableau"], axis=1)
    return (strokes == 0) + np.exp(-strokes / 6)


class Expectimax:
    """Looks `draws` draws ahead.

    `value` gives the expected blend reward of a batch of afterstates.
    """

    games_per_task = 100  # the search holds all the positions ahead of these games at once

    def __init__(
        self,
        value: Callable[[dict], np.ndarray] = blend_if_it_ended,
        draws: int = 1,
        rules: str = "standard",
    ) -> None:
        self.value = value
        self.draws = draws
        self.rules = rules

    def act(self, obs: dict, mask: np.ndarray) -> np.ndarray:
        ends, values = self.search(obs, self.draws)
        best_first = np.lexsort((-values, ends.parent))
        first_of_each_game = np.flatnonzero(np.diff(ends.parent, prepend=-1))
        return ends.chains[best_first[first_of_each_game], 0]

    def search(self, obs: dict, draws: int) -> tuple:
        """Return the afterstates of a batch of positions, and their values."""
        ends = golf_env.afterstates(obs, rules=self.rules)
        values = blend_if_it_ended(ends.observations)
        goes_on = ~ends.terminated
        if goes_on.any():
            unfinished = {key: part[goes_on] for key, part in ends.observations.items()}
            if draws:
                values[goes_on] = self.after_a_draw(unfinished, draws)
            else:
                values[goes_on] = self.value(unfinished)
        return ends, values

    def after_a_draw(self, obs: dict, draws: int) -> np.ndarray:
        """Return the value of the best afterstate that follows a draw.

        It is averaged over the cards that can be drawn.
        """
        drawn = golf_env.successors(obs, np.full(len(obs["stock"]), DRAW), rules=self.rules)
        ends, values = self.search(drawn.observations, draws - 1)
        best = np.full(len(drawn.parent), -np.inf)
        np.maximum.at(best, ends.parent, values)
        return np.bincount(drawn.parent, drawn.probability * best)


if __name__ == "__main__":
    agents = {f"{draws} draws ahead": Expectimax(draws=draws) for draws in range(3)}
    for result in golf_agents.benchmark(agents, size="small", deals=range(1, 2001)):
        print(result)

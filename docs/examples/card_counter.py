"""An agent with memory.

It is denied `unseen`, works it out from the cards that it has seen, and asks `ppo`.

golf benchmark card_counter:CardCounter --no-count-cards
"""

import numpy as np

import golf_agents


class CardCounter:
    def __init__(self, rules: str = "standard") -> None:
        self._ppo = golf_agents.load("ppo", rules)
        self._unseen: dict[int, np.ndarray] = {}

    def act(self, obs: dict[str, np.ndarray], mask: np.ndarray, games: np.ndarray) -> np.ndarray:
        counts = {}
        for row, game in enumerate(games.tolist()):
            waste = obs["waste"][row]
            if game not in self._unseen:  # a new deal: the stock is every card that is not in view
                counts[game] = 4 - np.bincount([*obs["tableau"][row], waste], minlength=14)[1:]
            else:
                counts[game] = self._unseen[game]
                was_just_drawn = counts[game].sum() > obs["stock"][row]
                if was_just_drawn:
                    counts[game][waste - 1] -= 1
        self._unseen = counts  # a game that is missing from a call is over
        unseen = np.array(list(counts.values()))
        return self._ppo.act(obs | {"unseen": unseen}, mask)


if __name__ == "__main__":
    (result,) = golf_agents.benchmark(CardCounter(), count_cards=False, deals=range(1, 1001))
    print(f"{result.percent_of_optimal:.1f}% of the optimal win rate, from memory")

"""A planner that sees only observations. Run this file, or in its folder:

golf benchmark greedy monte_carlo_planner:Planner --deals 1-200
"""

import gymnasium
import numpy as np

import golf_agents


class Planner:
    """Tries each action in many games whose stock it has shuffled.

    It takes the action that ends best.
    """

    def __init__(self, seed: int = 0, rollouts: int = 64, rules: str = "standard") -> None:
        self.games = gymnasium.make_vec(
            "golf_env:Golf-v0", 8 * rollouts, rules=rules, reward="blend"
        )
        self.games.reset(seed=seed)
        self.first_actions = np.repeat(np.arange(8), rollouts)
        self.rng = np.random.default_rng(seed)

    def act(self, obs: dict[str, np.ndarray], mask: np.ndarray) -> np.ndarray | int:
        if mask.ndim == 2:  # the benchmark passes a batch
            actions = []
            for row in range(len(mask)):
                one_game = {key: part[row] for key, part in obs.items()}
                actions.append(self.act(one_game, mask[row]))
            return np.array(actions)
        if mask.sum() == 1:
            return int(mask.argmax())
        return int(np.where(mask, self.mean_returns(obs), -np.inf).argmax())

    def mean_returns(self, obs: dict[str, np.ndarray]) -> np.ndarray:
        self.games.reset(options={"observation": obs})  # each game gets its own order of the stock
        actions = self.first_actions
        returns = np.zeros(len(actions))
        playing = np.ones(len(actions), bool)

        # A rollout has its favourite columns, and draws only when it must.
        preferences = 1 + self.rng.random((len(actions), 8))
        preferences[:, 7] = 0.5

        while playing.any():
            _, rewards, terminated, _, info = self.games.step(actions)
            # A game that has ended is dealt again, and no longer counts.
            returns += rewards * playing
            playing &= ~terminated
            actions = (info["action_mask"] * preferences).argmax(axis=1)
        return returns.reshape(8, -1).mean(axis=1)


if __name__ == "__main__":
    for result in golf_agents.benchmark(["greedy", "chain", Planner()], deals=range(1, 201)):
        print(f"{result.agent}: {result.mean_strokes:.2f} strokes over {result.games} games")

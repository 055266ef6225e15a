"""A planner that sees only observations. Run this file, or in its folder:

golf benchmark greedy monte_carlo_planner:Planner --deals 1-200
"""

import gymnasium
import numpy as np

import golf_agents


class Planner:
    """Tries each action in many games whose stock it has shuffled, and takes the one that ends best."""

    def __init__(self, seed: int = 0, rollouts: int = 64, rules: str = "standard") -> None:
        self.games = gymnasium.make_vec(
            "golf_env:Golf-v0", 8 * rollouts, rules=rules, reward="blend"
        )
        self.games.reset(seed=seed)
        self.first_actions = np.repeat(np.arange(8), rollouts)
        self.rng = np.random.default_rng(seed)

    def act(self, obs: dict[str, np.ndarray], mask: np.ndarray) -> np.ndarray | int:
        if mask.ndim == 2:  # the benchmark passes a batch
            return np.array(
                [self.act({k: v[i] for k, v in obs.items()}, m) for i, m in enumerate(mask)]
            )
        if mask.sum() == 1:
            return int(mask.argmax())
        return int(np.where(mask, self.mean_returns(obs), -np.inf).argmax())

    def mean_returns(self, obs: dict[str, np.ndarray]) -> np.ndarray:
        self.games.reset(options={"observation": obs})  # each game gets its own order of the stock
        actions = self.first_actions
        returns, playing = np.zeros(len(actions)), np.ones(len(actions), bool)
        preferences = 1 + self.rng.random((len(actions), 8))  # a rollout has its favourite columns,
        preferences[:, 7] = 0.5  # and draws only when it must
        while playing.any():
            _, rewards, terminated, _, info = self.games.step(actions)
            returns += (
                rewards * playing
            )  # a game that has ended is dealt again, and no longer counts
            playing &= ~terminated
            actions = (info["action_mask"] * preferences).argmax(axis=1)
        return returns.reshape(8, -1).mean(axis=1)


if __name__ == "__main__":
    for result in golf_agents.benchmark(["greedy", "chain", Planner()], deals=range(1, 201)):
        print(f"{result.agent}: {result.mean_strokes:.2f} strokes over {result.games} games")

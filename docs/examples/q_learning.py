"""Value iteration and Q-learning on GolfTabular-v0, beside the exact solver's answer."""

import gymnasium
import numpy as np

import golf_agents

env = gymnasium.make("golf_env:GolfTabular-v0")
P, STATES = env.unwrapped.P, env.observation_space.n
# The legal actions are those that do not pay -1. `info["action_mask"]` says the same, a state at a time.
LEGAL = np.array([[P[state][action][0][2] >= 0 for action in range(8)] for state in range(STATES)])


def value_iteration(policy: np.ndarray | None = None) -> np.ndarray:
    """Return each state's chance of winning: under the best actions, or under those of `policy`."""
    values, before = np.zeros(STATES), None
    while before is None or np.abs(values - before).max() > 1e-12:
        before = values.copy()
        for state in reversed(range(STATES)):
            values[state] = max(
                sum(
                    p * (reward + values[after] * (not done))
                    for p, after, reward, done in P[state][action]
                )
                for action in (range(8) if policy is None else [policy[state]])
            )
    return values


def q_learning(episodes: int = 10_000, epsilon: float = 0.2, seed: int = 0) -> np.ndarray:
    """Learn by playing, with no model, and return the best action found for each state."""
    q, visits = np.ones((STATES, 8)), np.zeros((STATES, 8))  # an untried move looks like a sure win
    rng = np.random.default_rng(seed)
    env.reset(seed=seed)
    for _ in range(episodes):
        state, done = env.reset()[0], False
        while not done:
            scores = rng.random(8) if rng.random() < epsilon else q[state]
            action = np.where(LEGAL[state], scores, -np.inf).argmax()
            after, reward, done, _, _ = env.step(action)
            target = reward if done else reward + q[after, LEGAL[after]].max()
            visits[state, action] += 1
            q[state, action] += (target - q[state, action]) / visits[state, action] ** 0.7
            state = after
    return np.where(LEGAL, q, -np.inf).argmax(axis=1)


if __name__ == "__main__":
    print(f"exact solver:    {golf_agents.solve_hidden(env.unwrapped.observation_of(0)).value:.4f}")
    print(f"value iteration: {value_iteration()[0]:.4f}")
    print(f"Q-learning:      {value_iteration(q_learning())[0]:.4f}")
    print(f"greedy:          {value_iteration(LEGAL.argmax(axis=1))[0]:.4f}")

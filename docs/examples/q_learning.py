"""Value iteration and Q-learning on GolfTabular-v0, beside the exact solver's answer."""

import gymnasium
import numpy as np

import golf_agents

env = gymnasium.make("golf_env:GolfTabular-v0")
P = env.unwrapped.P
STATES = env.observation_space.n


def is_legal(state: int, action: int) -> bool:
    """An illegal action pays -1. `info["action_mask"]` says the same, a state at a time."""
    _, _, reward, _ = P[state][action][0]
    return reward >= 0


LEGAL = np.array([[is_legal(state, action) for action in range(8)] for state in range(STATES)])


def action_value(state: int, action: int, values: np.ndarray) -> float:
    total = 0.0
    for chance, after, reward, done in P[state][action]:
        later = 0.0 if done else values[after]
        total += chance * (reward + later)
    return total


def value_iteration(policy: np.ndarray | None = None) -> np.ndarray:
    """Return each state's chance of winning: under the best actions, or under those of `policy`."""
    values = np.zeros(STATES)
    before = None
    while before is None or np.abs(values - before).max() > 1e-12:
        before = values.copy()
        for state in reversed(range(STATES)):
            actions = range(8) if policy is None else [policy[state]]
            values[state] = max(action_value(state, action, values) for action in actions)
    return values


def q_learning(episodes: int = 10_000, epsilon: float = 0.2, seed: int = 0) -> np.ndarray:
    """Learn by playing, with no model, and return the best action found for each state."""
    q = np.ones((STATES, 8))  # an untried move looks like a sure win
    visits = np.zeros((STATES, 8))
    rng = np.random.default_rng(seed)
    env.reset(seed=seed)
    for _ in range(episodes):
        state, _ = env.reset()
        done = False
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
